//! Bending root motion so that a window ends on a target.
//!
//! The target is kept relative to the instance, so each step's root delta moves it back. While the
//! window is open, each step closes part of the gap between the target and where the clip would
//! end.

use super::clock::NEVER;
use super::record::{Record, RecordMut};
use super::record_parts::Warp;
use super::site::Site;
use crate::asset::{RootDelta, WindowName};
use crate::error::{Result, require};
use crate::time::Ticks;
use bytemuck::Zeroable;
use glam::{DQuat, DVec3, Quat, Vec3};
use std::f64::consts::{PI, TAU};

/// A clip that has less than this distance to go, in model sizes, counts as staying in place.
const SHORTEST_DISTANCE: f64 = 0.01;

impl Record<'_> {
    /// Whether a warp target is set, which every step must then update.
    pub(super) fn is_warping(&self) -> bool {
        (self.part::<Warp>(self.graph.layout.warp).first()).is_some_and(|warp| warp.is_pending != 0)
    }
}

impl RecordMut<'_> {
    /// Sets the `position` and the `rotation` in the world at which `window` should end.
    pub(crate) fn set_warp(
        &mut self,
        window: WindowName,
        site: Site,
        position: Vec3,
        rotation: Option<Quat>,
    ) -> Result<()> {
        let (window, to_ground) = (
            self.graph.model.0.window_index(window)? as u16,
            self.graph.model.0.ground.inverse(),
        );
        let to_model = self.view().rotation().as_dquat().inverse();
        let offset = (position.as_dvec3() - site.position.as_dvec3()) / f64::from(site.scale);
        let DVec3 { x, y, z } = to_ground * to_model * offset;
        require(offset.length() <= 1e15, "a warp's target is too far away")?;
        let yaw = rotation.map_or(0.0, |rotation| {
            let turn: DQuat = to_ground * to_model * rotation.as_dquat() * to_ground.inverse();
            2.0 * libm::atan2(turn.y, turn.w)
        });
        let warp = &mut self.part_mut::<Warp>(self.graph.layout.warp)[0];
        *warp = Warp {
            target: RootDelta { x, y, z, yaw },
            has_begun: if warp.window == window {
                warp.has_begun
            } else {
                0
            },
            window,
            is_pending: 1,
            has_yaw: rotation.is_some().into(),
        };
        Ok(())
    }

    pub(crate) fn cancel_warp(&mut self) {
        self.part_mut(self.graph.layout.warp).fill(Warp::zeroed());
    }

    /// Bends the root `delta` from `from` to `to` towards the target. No window may open or close
    /// between the times.
    #[inline]
    pub(super) fn warp(&mut self, mut delta: RootDelta, from: Ticks, to: Ticks) -> RootDelta {
        let (record, part) = (self.view(), self.graph.layout.warp);
        if !record.is_warping() {
            return delta;
        }
        let mut warp: Warp = record.part(part)[0];
        let open = record.find_window(warp.window, from);
        let is_over = open.map_or(warp.has_begun != 0, |(_, close)| close <= to);
        if let Some((playhead, close)) = open.filter(|(_, close)| *close != NEVER) {
            let (step, rest) = (
                record.playhead_root_delta(playhead, from, to),
                record.playhead_root_delta(playhead, to, close),
            );
            // The clip may give only part of the root motion. The other playheads are assumed to go
            // on as they do now.
            let [weight, later_weight] = [from.midpoint(to), to.midpoint(close)]
                .map(|time| record.root_weight(playhead, time));
            let others = delta.plus(step, -weight);
            let expected = RootDelta::default().plus(rest, later_weight).plus(
                others,
                (close - to) as f64 / (to - from).max(1) as f64 * f64::from(later_weight < 1.0),
            );
            let mut gap = warp.target.plus(delta.then(expected), -1.0);
            gap.yaw = if warp.has_yaw != 0 {
                (gap.yaw + PI).rem_euclid(TAU) - PI
            } else {
                0.0
            };
            // The gap is closed where the clip moves, so that planted feet do not slide.
            let [now, later] = [step, rest].map(|it| it.translation().length());
            let by_time = (to - from) as f64 / (close - from) as f64;
            let slack = SHORTEST_DISTANCE * f64::from(self.graph.model.size());
            delta = delta.plus(gap, (now + slack * by_time) / (now + later + slack));
            warp.has_begun = 1;
        }
        warp.target = delta.inverse().then(warp.target);
        self.part_mut(part)[0] = if is_over { Warp::zeroed() } else { warp };
        delta
    }
}
