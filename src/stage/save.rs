//! Taking the logic out of a stage: saves and digests.

use super::Stage;
use crate::bytes::{Content, Digest, Sink};
use crate::instances::Slot;
use crate::logic::LogicSegment;
use crate::math::set_bits;
use crate::save::{Details, Facts, write_kind};
use bytemuck::{bytes_of, cast_slice};

/// A part of a save that keeps its identity from one save to the next, as a recording needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Section {
    Start,
    /// This and the next two variants hold a page's number. A kind is known by its first page.
    Kind(usize),
    Page(usize),
    Free(usize),
    Events,
}

impl Stage {
    /// Replaces the contents of `into` with all of the logic: the clock, and every instance with
    /// its handle, attachment, place, parameters, states, fades, actions and windows. Once `into`
    /// has room, it allocates nothing.
    ///
    /// Definitions, cameras, the budget and poses are not saved. The bytes are the same on every
    /// platform.
    ///
    /// ```
    /// # let robot = animstage::Definition::load("examples/robot.toml")?;
    /// # let mut stage = animstage::Stage::new();
    /// # let kind = stage.add_kind(&robot, 1)?;
    /// let (instance, mut saved) = (stage.spawn(kind, [0.0; 3])?, Vec::new());
    /// stage.save(&mut saved);
    /// stage.update(1.0)?;
    /// let (digest, events) = (stage.digest(), stage.events().to_vec());
    ///
    /// stage.despawn(instance)?;
    /// stage.restore(&saved)?;
    /// stage.advance(1.0)?;
    /// assert!(stage.contains(instance) && stage.digest() == digest && stage.events() == events);
    /// # Ok::<(), animstage::Error>(())
    /// ```
    pub fn save(&self, into: &mut Vec<u8>) {
        Content::Stage.seal(into, |into| self.write_body(into));
    }

    pub(crate) fn write_body(&self, into: &mut Vec<u8>) {
        self.write_sections(into, |_, _| {});
    }

    /// Appends the body of a save, and tells `mark` where each of its sections starts.
    pub(super) fn write_sections(&self, into: &mut Vec<u8>, mut mark: impl FnMut(Section, usize)) {
        let (instances, timeline) = (&self.instances, &self.logic.timeline);
        mark(Section::Start, into.len());
        timeline.save(into);
        into.put(&instances.next_generation);
        into.count(instances.kinds_by_page().count());
        for kind in instances.kinds_by_page() {
            let data = instances.kind(kind);
            mark(Section::Kind(data.pages[0]), into.len());
            write_kind(into, &instances.definition(kind).0, data.pages.len());
            for (number, usage) in data
                .pages
                .iter()
                .filter_map(|page| Some((*page, instances.page_use(*page)?)))
            {
                mark(Section::Page(number), into.len());
                into.put(&([number, usage.len], usage.live));
                let segment = self.logic.segment(Slot::new(number, 0));
                for lane in set_bits(usage.live) {
                    let (slot, page) = (Slot::new(number, lane), segment.page(number));
                    let (placement, motion) = (
                        self.visibility.placement(slot),
                        page.cached_root_motion(lane, timeline),
                    );
                    let details = Details {
                        root_motion: motion.map_or([0.0; 4], |it| {
                            glam::Vec3::from(it.translation).extend(it.yaw).into()
                        }),
                        generation: instances.handle(slot).generation,
                        bias: placement.bias,
                        significance: placement.significance,
                        forced_tier: placement.forced_tier.map_or(0, u8::from),
                        hidden: placement.hidden.into(),
                        exempt: placement.exempt.into(),
                        has_root_motion: motion.is_some().into(),
                    };
                    into.bytes(bytes_of(&self.facts(&segment, slot)));
                    into.bytes(bytes_of(&details));
                    into.bytes(cast_slice(page.memory(lane)));
                }
            }
            mark(Section::Free(data.pages[0]), into.len());
            into.bytes(cast_slice(&data.free));
        }
        mark(Section::Events, into.len());
        into.list(&self.logic.waiting_events());
    }

    #[inline(always)]
    pub(super) fn facts(&self, segment: &LogicSegment, slot: Slot) -> Facts {
        let site = self.visibility.site(slot);
        Facts::new(
            segment.deadline(slot),
            site.position.into(),
            site.scale,
            self.instances.parent(slot),
            self.instances.mount(slot).to_bits(),
        )
    }

    /// A hash of the logic, for peers to compare. It allocates nothing, and is the same on every
    /// platform.
    ///
    /// The hash leaves out what peers need not agree on: which instances are hidden, exempt, biased
    /// or forced to a tier, and every part of a handle but its [index](crate::Instance::index).
    /// If two digests differ, [`first_difference`](crate::first_difference) finds the cause in the
    /// two stages' saves.
    pub fn digest(&self) -> u64 {
        Digest::of(|sink| {
            self.logic.timeline.save(sink);
            for (number, usage) in (0..self.instances.page_limit())
                .filter_map(|page| Some((page, self.instances.page_use(page)?)))
            {
                if usage.live == 0 {
                    continue;
                }
                sink.put(&(
                    number,
                    [
                        usage.live,
                        self.instances.definition(usage.kind).0.signature.logic,
                    ],
                ));
                let segment = self.logic.segment(Slot::new(number, 0));
                for lane in set_bits(usage.live) {
                    sink.bytes(bytes_of(&self.facts(&segment, Slot::new(number, lane))));
                    sink.bytes(cast_slice(segment.page(number).memory(lane)));
                }
            }
            (self.logic.waiting_events().iter())
                .for_each(|event| sink.put(&(event.instance.slot, event.kind)));
        })
    }
}
