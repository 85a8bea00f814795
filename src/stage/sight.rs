//! What the host says about who matters: cameras, places, visibility and significance.

use super::instance::check_position;
use super::page::{Hints, set_bits};
use super::{Instance, Stage};
use crate::error::{Result, require};
use crate::math::lanes::Row;
use crate::significance::View;

pub(super) const MOST_VIEWS: usize = 64;

/// Tries every entry, and returns the first error.
pub(super) fn for_all<T>(
    entries: impl IntoIterator<Item = T>,
    apply: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    entries.into_iter().map(apply).fold(Ok(()), Result::and)
}

impl Stage {
    /// Sets the cameras, up to 64, until the next call. With none, as at first, every instance is
    /// in view at significance 1.
    pub fn set_views(&mut self, views: &[View]) -> Result<()> {
        crate::limits::check("views", views.len(), MOST_VIEWS)?;
        views.iter().try_for_each(View::check)?;
        self.views.clear();
        self.views.extend_from_slice(views);
        Ok(())
    }

    /// Says that the cameras jumped, so that the next frame chooses tiers and demotions afresh.
    pub fn camera_cut(&mut self) {
        self.camera_cut = true;
    }

    /// While on, every instance is posed on every frame at full quality, whatever the budget.
    pub fn set_preview(&mut self, on: bool) {
        self.preview = on;
    }

    /// Moves an instance's origin. Its bounds are a sphere about that, so its heading is not needed.
    #[inline]
    pub fn set_position(
        &mut self,
        instance: Instance,
        position: impl Into<[f32; 3]>,
    ) -> Result<()> {
        let position = check_position(position.into())?;
        self.page_mut(instance)?.place(instance.address, position);
        Ok(())
    }

    /// Moves many. Like every bulk setter, it applies all entries that are valid and returns the
    /// error of the first that is not.
    pub fn set_positions(
        &mut self,
        positions: impl IntoIterator<Item = (Instance, impl Into<[f32; 3]>)>,
    ) -> Result<()> {
        for_all(positions, |(instance, position)| {
            self.set_position(instance, position)
        })
    }

    /// Moves an instance in a jump: its next pose is made at once, and has no motion from the last.
    pub fn teleport(&mut self, instance: Instance, position: impl Into<[f32; 3]>) -> Result<()> {
        self.set_position(instance, position)?;
        let address = instance.address;
        self.pages[address.page()].marks_mut(address).posed &= !address.bit();
        Ok(())
    }

    /// Says how much larger than its model the host draws an instance.
    pub fn set_scale(&mut self, instance: Instance, scale: f32) -> Result<()> {
        require(
            (1e-9..=1e9).contains(&scale),
            "a scale is not between 1e-9 and 1e9",
        )?;
        let address = instance.address;
        self.page_mut(instance)?.sight.places[address.block()]
            .scale
            .0[address.lane()] = scale;
        Ok(())
    }

    /// Hides instances from the cameras, for occlusion or fog of war, or shows them again.
    pub fn set_hidden(
        &mut self,
        instances: impl IntoIterator<Item = (Instance, bool)>,
    ) -> Result<()> {
        for_all(instances, |(instance, hidden)| {
            let marks = self.page_mut(instance)?.marks_mut(instance.address);
            set_bits(&mut marks.occluded, instance.address.bit(), hidden);
            Ok(())
        })
    }

    /// Gives instances the host's own significance, in place of the cameras': above 0 is in view,
    /// and 0 is out of it. `None` goes back to the cameras.
    pub fn set_significance(
        &mut self,
        instances: impl IntoIterator<Item = (Instance, Option<f32>)>,
    ) -> Result<()> {
        for_all(instances, |(instance, significance)| {
            require(
                significance.is_none_or(|x| (0.0..=1e9).contains(&x)),
                "a significance is not between 0 and 1e9",
            )?;
            self.hint(
                instance,
                |hints| &mut hints.significance,
                significance.unwrap_or(-1.0),
            )
        })
    }

    /// Multiplies an instance's significance.
    pub fn set_bias(&mut self, instance: Instance, bias: f32) -> Result<()> {
        require(
            (0.0..=1e9).contains(&bias),
            "a bias is not between 0 and 1e9",
        )?;
        self.hint(instance, |hints| &mut hints.bias, bias)
    }

    /// Holds an instance at one row of its table while it is in view; a `tier` past the last row
    /// means the last. The budget may still demote it.
    pub fn force_tier(&mut self, instance: Instance, tier: Option<usize>) -> Result<()> {
        self.hint(
            instance,
            |hints| &mut hints.tier,
            tier.map_or(-1.0, |tier| tier as f32),
        )
    }

    /// An exempt instance is posed on every frame at full quality, seen or not and whatever the
    /// budget, as one with hitboxes must be.
    pub fn set_exempt(&mut self, instance: Instance, exempt: bool) -> Result<()> {
        let marks = self.page_mut(instance)?.marks_mut(instance.address);
        set_bits(&mut marks.exempt, instance.address.bit(), exempt);
        Ok(())
    }

    fn hint(
        &mut self,
        instance: Instance,
        column: impl Fn(&mut Hints) -> &mut Row,
        value: f32,
    ) -> Result<()> {
        let (page, address) = (self.page_mut(instance)?, instance.address);
        column(&mut page.sight.hints[address.block()]).0[address.lane()] = value;
        page.marks_mut(address).hinted |= address.bit();
        Ok(())
    }
}
