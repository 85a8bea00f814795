//! The run's character, and a count of frames that says which events each instance must announce.

use animstage::*;

// These times are in frames at 60 Hz.
const CYCLE: u32 = 30;
const RIGHT_FOOT_AT: u32 = 12;
const WAVE: u32 = 15;
const PUNCH: u32 = 18;
const HIT: std::ops::Range<u32> = 6..12;

/// An event, as the run compares it.
pub type Announcement = (Instance, &'static str);

/// Builds one of two variants, which differ in the order of their names and in the size of their poses.
/// Both joints move alike, so a pose whose two translations differ was torn.
pub fn definition(is_variant: bool, operation: impl PoseOperation) -> Result<Definition> {
    let seconds = |frames: u32| frames as f32 / 60.0;
    let mut model = ModelBuilder::new();
    let body = model.add_joint("body", None, Transform::IDENTITY);
    let hand = model.add_joint("hand", Some(body), Transform::IDENTITY);
    model.add_skin("skin", [body, hand].map(|joint| (joint, Mat3x4::IDENTITY)));
    let mut clips = [("walk", CYCLE), ("wave", WAVE), ("punch", PUNCH)].map(|(name, frames)| {
        let mut clip = ClipBuilder::new(name);
        let keys = [(0.0, [0.0; 3]), (seconds(frames), [0.5; 3])];
        clip.translation(body, Keys::linear(keys));
        clip
    });
    let [walk, _, punch] = &mut clips;
    walk.event("left", 0.0);
    walk.event("right", seconds(RIGHT_FOOT_AT));
    punch.window("hit", seconds(HIT.start), seconds(HIT.end));
    if is_variant {
        clips.reverse();
    }
    model.clips_mut().extend(clips);
    let model = model.build()?;

    let mut builder = Definition::builder(&model);
    if is_variant {
        builder.add_parameter("unused", 0.0)?;
        builder.add_socket("belt", body, Transform::IDENTITY)?;
        builder.keep_previous_palette().share_poses(5);
    } else {
        builder.add_operation(Operation::new("host").after_physics())?;
        builder.set_operation("host", operation)?;
    }
    builder.add_socket("hand", hand, Transform::IDENTITY)?;
    let greet = builder.add_parameter("greet", Trigger(false))?;
    let arm = builder.add_layer("arm", LayerSettings::default())?;
    builder.add_state("walk", StateSettings::looping(model.clip("walk")?))?;
    let free = builder.add_state("free", StateSettings::looping(Motion::Nothing).layer(arm))?;
    let wave = builder.add_state("wave", StateSettings::once(model.clip("wave")?).layer(arm))?;
    builder.add_transition(Transition::new(free, wave).on(greet).fade(0.1))?;
    builder.add_transition(Transition::new(wave, free).exit_at(1.0).fade(0.1))?;
    let blow = SectionSettings::new("blow", model.clip("punch")?);
    builder.add_action("punch", [blow], ActionOptions::new())?;
    builder.build()
}

/// Names the events that a [`Walker`] predicts. Handles work across variants, so any `definition` serves.
pub fn announcement(definition: &Definition, event: &Event) -> Option<Announcement> {
    let is_wave = |state| definition.state_name(state) == Some("wave");
    let name = match event.kind {
        EventKind::Clip { name, .. } => match definition.model().event_name(name) {
            Some("left") => "left",
            _ => "right",
        },
        EventKind::Entered(state) if is_wave(state) => "wave begins",
        EventKind::Exited(state) if is_wave(state) => "wave ends",
        EventKind::WindowBegan(..) => "hit begins",
        EventKind::WindowEnded(..) => "hit ends",
        EventKind::ActionFinished(_) => "punch ends",
        EventKind::ActionInterrupted(_) => "punch is interrupted",
        _ => return None,
    };
    Some((event.instance, name))
}

/// How many frames an instance has walked, waved and punched for.
#[derive(Clone)]
pub struct Walker {
    pub instance: Instance,
    pub kind: Kind,
    pub walked: u32,
    pub waved: Option<u32>,
    pub punched: Option<u32>,
}

impl Walker {
    /// Moves on by a frame, and adds the events of that frame to `expected`.
    pub fn step(&mut self, expected: &mut Vec<Announcement>) {
        let instance = self.instance;
        let mut expect = |is_due: bool, name| expected.extend(is_due.then_some((instance, name)));
        expect(self.walked == 0, "left");
        expect(self.waved == Some(0), "wave begins");
        self.walked += 1;
        self.waved = self.waved.map(|frames| frames + 1);
        self.punched = self.punched.map(|frames| frames + 1);
        expect(self.walked.is_multiple_of(CYCLE), "left");
        expect(self.walked % CYCLE == RIGHT_FOOT_AT, "right");
        expect(self.waved == Some(WAVE), "wave ends");
        expect(self.punched == Some(HIT.start), "hit begins");
        expect(self.punched == Some(HIT.end), "hit ends");
        expect(self.punched == Some(PUNCH), "punch ends");
        self.waved.take_if(|frames| *frames == WAVE);
        self.punched.take_if(|frames| *frames == PUNCH);
    }

    /// Ends the punch early, if there is one, and adds the events of that to `expected`.
    pub fn interrupt(&mut self, expected: &mut Vec<Announcement>) {
        if let Some(frames) = self.punched.take() {
            expected.extend(HIT.contains(&frames).then_some((self.instance, "hit ends")));
            expected.push((self.instance, "punch is interrupted"));
        }
    }
}
