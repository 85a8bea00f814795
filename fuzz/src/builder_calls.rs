//! Calls on a definition's builder, with numbers that a definition file would refuse sooner.
//!
//! Any call may be refused. Whatever builds must play with finite poses.

use crate::dice::Dice;
use crate::{calls, exercise};
use animstage::*;
use std::sync::LazyLock;

static ROBOT: LazyLock<Model> = LazyLock::new(|| {
    let mut robot = exercise::robot();
    let walk = robot.clip_mut("walk").expect("the robot walks");
    walk.event("step", 0.5).window("stance", 0.1, 0.4);
    walk.curve("effort", Keys::linear([(0.0, 0.0), (1.0, 2.0)]));
    robot.build().expect("the example builds")
});

struct Author {
    builder: DefinitionBuilder,
    float: Parameter<f32>,
    int: Parameter<i32>,
    point: Parameter<[f32; 3]>,
    motions: Vec<Motion>,
    states: Vec<State>,
    layers: Vec<Layer>,
    /// How many names were made, so that each is new.
    names: usize,
}

pub(crate) fn run(dice: &mut Dice) -> Result<()> {
    let mut builder = Definition::builder(&ROBOT);
    let idle = StateSettings::looping(ROBOT.clip("walk")?);
    let mut author = Author {
        float: builder.add_parameter("float", dice.number())?,
        int: builder.add_parameter("int", 0)?,
        point: builder.add_parameter("point", dice.numbers())?,
        motions: ROBOT.clips().map(Motion::from).collect(),
        states: vec![builder.add_state("walk", idle)?],
        layers: vec![builder.layer("base")?],
        names: 0,
        builder,
    };
    for _ in 0..dice.below(16) {
        _ = match dice.below(4) {
            0 => author.add_blend(dice),
            1 => author.add_to_graph(dice),
            _ => author.add_constraint(dice),
        };
    }
    author.play(dice)
}

fn joint(dice: &mut Dice) -> usize {
    dice.below(ROBOT.joints().len() + 1)
}

/// Picks up to three joints that each hang from the one before, or now and then any three.
fn chain(dice: &mut Dice) -> [usize; 3] {
    let parent = |joint: usize| ROBOT.joints().get(joint).and_then(|it| it.parent);
    let tip = joint(dice);
    let middle = parent(tip).unwrap_or_else(|| joint(dice));
    [parent(middle).unwrap_or_else(|| joint(dice)), middle, tip]
}

/// Applies a few of `options` to `settings`, each with a number.
fn tune<T>(settings: T, options: &[fn(T, f32) -> T], dice: &mut Dice) -> T {
    (0..dice.below(4)).fold(settings, |it, _| dice.pick(options)(it, dice.number()))
}

impl Author {
    fn name(&mut self) -> String {
        self.names += 1;
        self.names.to_string()
    }

    fn add_blend(&mut self, dice: &mut Dice) -> Result<()> {
        let children = [(); 3].map(|()| dice.pick(&self.motions));
        let ([first, second, _], float) = (children, self.float);
        let space = match dice.below(5) {
            0 => BlendSpace::nested_line(float, children.map(|it| (dice.number(), it))),
            1 => BlendSpace::nested_plane(float, float, children.map(|it| (dice.numbers(), it))),
            2 => BlendSpace::choice(self.int, children, dice.number()),
            3 => BlendSpace::additive(first, second, Reference::Rest, dice.maybe(&[float])),
            _ => BlendSpace::mirror(first),
        };
        let name = self.name();
        let blend = self.builder.add_blend(&name, space)?;
        self.motions.push(blend.into());
        Ok(())
    }

    fn add_to_graph(&mut self, dice: &mut Dice) -> Result<()> {
        let (name, motion) = (self.name(), dice.pick(&self.motions));
        let [from, to] = [(); 2].map(|()| dice.pick(&self.states));
        match dice.below(8) {
            0 => {
                let settings = match dice.below(3) {
                    0 => StateSettings::machine(),
                    1 => StateSettings::once(motion).within(from),
                    _ => StateSettings::looping(motion)
                        .speed(dice.number())
                        .layer(dice.pick(&self.layers)),
                };
                self.states.push(self.builder.add_state(&name, settings)?);
            }
            1 => {
                let transition = match dice.below(3) {
                    0 => Transition::entry(to),
                    1 => Transition::new(from, to).synced(),
                    _ => Transition::new(from, to).when_window(ROBOT.window("stance")?, true),
                };
                let options = [Transition::start_at, Transition::exit_at, Transition::fade];
                let transition = tune(transition, &options, dice);
                self.builder.add_transition(transition)?;
            }
            2 => {
                let first = SectionSettings::new("first", motion).fade(dice.number());
                let second = SectionSettings::new("second", dice.pick(&self.motions))
                    .range(dice.number(), dice.number())
                    .next(dice.pick(&["first", "second", "none"]));
                let sections = [first, second].into_iter().take(dice.below(3));
                let options = [ActionOptions::fade_in, ActionOptions::speed];
                let options =
                    tune(ActionOptions::new(), &options, dice).layer(dice.pick(&self.layers));
                self.builder.add_action(&name, sections, options)?;
            }
            3 => self.builder.mirror_axis(dice.numbers::<3>())?,
            4 => self.builder.mirror_pair(joint(dice), joint(dice))?,
            5 => {
                let settings = LayerSettings::default().mask(joint(dice), dice.number());
                self.layers
                    .push(self.builder.add_layer(&name, settings.weight(self.float))?);
            }
            6 => self.builder.allow_actions(dice.pick(&self.layers))?,
            _ => _ = self.builder.without_model_springs(),
        }
        Ok(())
    }

    fn add_constraint(&mut self, dice: &mut Dice) -> Result<()> {
        let (name, point, joints) = (self.name(), self.point, chain(dice));
        let (builder, effort) = (&mut self.builder, ROBOT.curve("effort")?);
        match dice.below(6) {
            0 => {
                let fractions = joints.map(|joint| (joint, dice.number()));
                let aim = Aim::new(fractions, dice.numbers::<3>(), point).weight_curve(effort);
                let aim = aim.up(dice.numbers::<3>()).in_world();
                builder.add_aim(tune(aim, &[Aim::limit], dice))
            }
            1 => {
                let foot = Foot::new(joints, point, point).planted(effort);
                let options = [
                    FootIk::highest_step,
                    FootIk::lock_height,
                    FootIk::longest_drift,
                    FootIk::steepest_tilt,
                ];
                builder.add_foot_ik(tune(FootIk::new(joint(dice), [foot]), &options, dice))
            }
            2 => {
                let [start, end] = [(); 2].map(|()| dice.numbers::<3>());
                let spring = Spring::new(joints)
                    .collider(Collider::capsule(joint(dice), start, end, dice.number()))
                    .gravity(dice.numbers::<3>())
                    .tip(dice.numbers::<3>());
                let options = [
                    Spring::frequency,
                    Spring::damping,
                    Spring::drag,
                    Spring::radius,
                    Spring::limit,
                ];
                builder.add_spring(tune(spring, &options, dice))
            }
            3 => builder.add_ragdoll(Ragdoll::new(joints).mask(joint(dice), dice.number())),
            4 => builder
                .add_unscaled_socket(&name, joint(dice), dice.transform())
                .map(drop),
            _ => {
                builder.add_operation(Operation::new(&name).input(point).input_curve(effort))?;
                builder.set_operation(&name, |pose: &mut PoseEditor| {
                    let mut local = pose.local(1);
                    local.translation = pose.input_vector(0);
                    local.scale = [pose.input_float(1); 3];
                    pose.set_local(1, local);
                })
            }
        }
    }

    fn play(mut self, dice: &mut Dice) -> Result<()> {
        let (definition, mut stage) = (self.builder.keep_bounds().build()?, exercise::stage());
        let kind = stage.add_kind(&definition, 1)?;
        let instance = stage.spawn(kind, [0.0; 3])?;
        let actions: Vec<_> = definition.actions().map(|(action, _)| action).collect();
        let bodies = vec![Transform::IDENTITY; definition.ragdoll_joints().len()];
        for _ in 0..12 {
            _ = match dice.below(6) {
                0 => stage.set(instance, self.float, dice.number()),
                1 => stage.set(instance, self.int, dice.pick(&[0, 1, 2, -1, i32::MAX])),
                2 => stage.set(instance, self.point, dice.numbers()),
                3 => stage.set_ragdoll(instance, &bodies),
                _ => match dice.maybe(&actions) {
                    Some(it) => stage
                        .play_action(instance, it, ActionOptions::new())
                        .map(drop),
                    None => stage.play(instance, Play::state(dice.pick(&self.states))),
                },
            };
            stage.update(dice.pick(&[0.0, 1.0 / 60.0, 0.7]))?;
            stage.poses().for_each(|(_, pose)| calls::check(&pose));
        }
        let mut saved = Vec::new();
        stage.save(&mut saved);
        stage.restore(&saved).expect("a stage takes its own save");
        Ok(())
    }
}
