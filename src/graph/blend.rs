//! Blends as a host describes them, and how they become playables.

use super::blend_space::{Plane, Space};
use super::inputs::Axis;
use super::parameter::Parameter;
use super::playable::{Member, Playable};
use super::tree::{Additive, Choice, Mixer, Node, Tree};
use super::{Blend, Graph, Motion, Reference, sync};
use crate::asset::{Clip, EventName};
use crate::error::{Error, Result, require};
use crate::{limits, time};

/// One node of a blend tree: children along one or two float parameters, a choice, an additive pair
/// or a mirrored copy. A child is a clip, or a blend that was added before.
///
/// All the clips of a tree are synced: they have a common phase, and a cycle takes the weighted
/// mean of their lengths. Events come from the heaviest clip alone, so a footstep fires once.
///
/// ```
/// # use animstage::{BlendSpace, StateSettings};
/// # let model = animstage::Model::load("examples/robot.gltf")?;
/// # let mut builder = animstage::Definition::builder(&model);
/// let speed = builder.add_parameter("speed", 1.3)?;
/// let gaits = [(1.3, model.clip("walk")?), (4.0, model.clip("run")?)];
/// let gait = builder.add_blend("gait", BlendSpace::line(speed, gaits))?;
/// let left_handed = builder.add_blend("left handed", BlendSpace::mirror(gait))?;
/// let hand = builder.add_parameter("hand", 0)?;
/// let either = builder.add_blend("either", BlendSpace::choice(hand, [gait, left_handed], 0.2))?;
/// builder.add_state("move", StateSettings::looping(either))?;
/// # Ok::<(), animstage::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlendSpace {
    form: Form,
    /// Each child with its position on the line or the plane. The other forms ignore the position.
    children: Vec<([f32; 2], Motion)>,
    unsynced: Vec<Motion>,
    markers: Vec<EventName>,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Line(Parameter<f32>),
    Plane([Parameter<f32>; 2]),
    Choice {
        parameter: Parameter<i32>,
        fade: f32,
    },
    Additive {
        reference: Reference,
        weight: Option<Parameter<f32>>,
    },
    Mirror,
}

impl BlendSpace {
    fn new(form: Form, children: impl IntoIterator<Item = ([f32; 2], impl Into<Motion>)>) -> Self {
        Self {
            form,
            children: children
                .into_iter()
                .map(|(place, child)| (place, child.into()))
                .collect(),
            unsynced: Vec::new(),
            markers: Vec::new(),
        }
    }

    /// Places clips at values of `parameter`. The two clips on either side of the parameter's value
    /// blend. Past an end of the line, the clip at that end plays alone.
    pub fn line(parameter: Parameter<f32>, clips: impl IntoIterator<Item = (f32, Clip)>) -> Self {
        Self::nested_line(parameter, clips)
    }

    /// As [`Self::line`], with clips or blends.
    pub fn nested_line(
        parameter: Parameter<f32>,
        children: impl IntoIterator<Item = (f32, impl Into<Motion>)>,
    ) -> Self {
        let children = children.into_iter().map(|(x, child)| ([x, 0.0], child));
        let mut line = Self::new(Form::Line(parameter), children);
        line.children.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        line
    }

    /// Places clips at points of a plane. The three clips of the Delaunay triangle around (`x`,
    /// `y`) blend. A point outside all the triangles uses the nearest point on their outline.
    pub fn plane(
        x: Parameter<f32>,
        y: Parameter<f32>,
        clips: impl IntoIterator<Item = ([f32; 2], Clip)>,
    ) -> Self {
        Self::nested_plane(x, y, clips)
    }

    /// As [`Self::plane`], with clips or blends.
    pub fn nested_plane(
        x: Parameter<f32>,
        y: Parameter<f32>,
        children: impl IntoIterator<Item = ([f32; 2], impl Into<Motion>)>,
    ) -> Self {
        Self::new(Form::Plane([x, y]), children)
    }

    /// Plays the child whose index is `parameter`, counted from 0 and clamped to the list. A change
    /// cross-fades over `fade` seconds, but the new child sets the pace and fires the events at
    /// once.
    pub fn choice(
        parameter: Parameter<i32>,
        children: impl IntoIterator<Item = impl Into<Motion>>,
        fade: f32,
    ) -> Self {
        Self::new(
            Form::Choice { parameter, fade },
            children.into_iter().map(|child| ([0.0; 2], child)),
        )
    }

    /// Adds the difference between `additive` and `reference` to `base`, scaled by a `weight` that
    /// is clamped to 0 to 1. The pace, the events and the root motion come from `base`.
    pub fn additive(
        base: impl Into<Motion>,
        additive: impl Into<Motion>,
        reference: Reference,
        weight: Option<Parameter<f32>>,
    ) -> Self {
        let children = [base.into(), additive.into()].map(|child: Motion| ([0.0; 2], child));
        Self::new(Form::Additive { reference, weight }, children)
    }

    /// Plays `child` with left and right swapped: its joints, morphs and root motion, and the names
    /// of its events, windows and curves.
    /// [`DefinitionBuilder::mirror_axis`](crate::DefinitionBuilder::mirror_axis) says how they are
    /// paired.
    pub fn mirror(child: impl Into<Motion>) -> Self {
        Self::new(Form::Mirror, [([0.0; 2], child)])
    }

    /// Lets `clip` loop at its own pace, as an idle beside a walk should.
    pub fn unsynced(mut self, clip: Clip) -> Self {
        self.unsynced.push(clip.into());
        self
    }

    /// Lets each clip of `blend` loop at its own pace.
    pub fn unsynced_blend(mut self, blend: Blend) -> Self {
        self.unsynced.push(blend.into());
        self
    }

    /// Syncs by these events, such as footsteps, in place of phase. Every synced clip must have
    /// them in the same cyclic order, but may go through that order more often than the others do.
    ///
    /// A blend inherits the markers of the blends within it. Its clips that have none of the
    /// inherited markers are synced by phase.
    pub fn markers(mut self, names: impl IntoIterator<Item = EventName>) -> Self {
        self.markers.extend(names);
        self
    }

    fn check(&self) -> Result<()> {
        require(!self.children.is_empty(), "a blend needs at least one clip")?;
        limits::check(
            "clips in a blend",
            self.children.len(),
            limits::CLIPS_IN_BLEND,
        )?;
        let has_places = matches!(self.form, Form::Line(_) | Form::Plane(_));
        for (index, (point, _)) in self.children.iter().enumerate().filter(|_| has_places) {
            require(
                point.iter().all(|x| x.abs() <= 1e12),
                "a clip's place in a blend is not finite or is past 1e12",
            )?;
            require(
                self.children[..index]
                    .iter()
                    .all(|(other, _)| other != point),
                "two clips of a blend are at the same place",
            )?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct BlendData {
    pub(super) playable: u16,
    /// The host's description, kept so that later blends can have this blend as a child.
    source: BlendSpace,
}

/// What a node inherits from its ancestors.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    depth: usize,
    group: u8,
    mirrored: bool,
    is_unsynced: bool,
    needs_markers: bool,
    /// The motions that the node's ancestors have marked as unsynced.
    unsynced: &'a [Motion],
}

/// Flattens a blend and its nested blends into one playable.
struct Flattener<'a> {
    graph: &'a mut Graph,
    tree: Tree,
    members: Vec<Member>,
    /// For each member, whether lacking the markers is an error.
    needs_markers: Vec<bool>,
    /// Indices into the model's event names.
    markers: Vec<u16>,
}

impl Flattener<'_> {
    fn child(&mut self, motion: Motion, mut context: Context) -> Result<Node> {
        context.is_unsynced |= context.unsynced.contains(&motion);
        match motion {
            Motion::Nothing => Err(Error::invalid("a blend's child must be a clip or a blend")),
            Motion::Clip(clip) => self.clip(clip, context),
            Motion::Blend(blend) => {
                let source = self.graph.blends.items[self.graph.blend_index(blend)?]
                    .source
                    .clone();
                self.blend(motion, &source, context)
            }
        }
    }

    fn clip(&mut self, clip: Clip, context: Context) -> Result<Node> {
        limits::check(
            "clips in a blend",
            self.members.len() + 1,
            limits::CLIPS_IN_BLEND,
        )?;
        let model = &self.graph.model.0;
        let (mut member, mut windows) = Member::new(model, model.clip_index(clip)?, None);
        member.synced = member.duration > 0 && !context.is_unsynced;
        member.group = context.group;
        member.mirrored = context.mirrored;
        if context.mirrored {
            let opposites = self.graph.opposite_names();
            (member.events.iter_mut())
                .for_each(|event| event.name = opposites.events[usize::from(event.name)]);
            (windows.iter_mut())
                .for_each(|window| window.name = opposites.windows[usize::from(window.name)]);
        }
        self.members.push(member);
        self.needs_markers.push(context.needs_markers);
        self.tree.windows.push(windows);
        Ok(Node::clip(clip, self.members.len() as u16 - 1))
    }

    fn blend(&mut self, motion: Motion, source: &BlendSpace, context: Context) -> Result<Node> {
        limits::check("levels of blends", context.depth + 1, limits::NESTING)?;
        let unsynced = [context.unsynced, &source.unsynced].concat();
        let within = Context {
            depth: context.depth + 1,
            mirrored: context.mirrored != matches!(source.form, Form::Mirror),
            needs_markers: context.needs_markers || !source.markers.is_empty(),
            unsynced: &unsynced,
            ..context
        };
        for name in &source.markers {
            let Some(index) = self.graph.model.0.event_names.resolve(name.0) else {
                return Err(Error::bad_handle(
                    "no clip of the model has one of the blend's markers",
                ));
            };
            self.markers.push(match context.mirrored {
                true => self.graph.opposite_names().events[index],
                false => index as u16,
            });
        }
        let (mixer, mut contexts) = (self.mixer(source)?, vec![within; source.children.len()]);
        if let Form::Additive { reference, .. } = source.form {
            let combine = self.graph.combine(Some(reference))?;
            self.tree.additives.push(Additive {
                combine,
                mirrored: context.mirrored,
            });
            limits::check(
                "additive pairs in a blend",
                self.tree.additives.len(),
                u8::MAX.into(),
            )?;
            contexts[1].group = self.tree.additives.len() as u8;
            contexts[1].needs_markers = false;
        }
        let children = source.children.iter().zip(contexts);
        let children = children.map(|((_, child), context)| self.child(*child, context));
        Ok(Node {
            motion,
            mixer,
            children: children.collect::<Result<_>>()?,
        })
    }

    fn mixer(&mut self, source: &BlendSpace) -> Result<Mixer> {
        let (points, count) = (
            source.children.iter().map(|(point, _)| *point),
            source.children.len(),
        );
        let space = |space: Space| Mixer::Space(if count == 1 { Space::Point } else { space });
        Ok(match source.form {
            Form::Line(x) => space(Space::Line {
                axis: self.axis(x)?,
                stops: points.map(|point| point[0]).collect(),
            }),
            Form::Plane([x, y]) => {
                let points = points.map(|point| point.map(f64::from).into()).collect();
                space(Space::Plane(Box::new(Plane::new(
                    [self.axis(x)?, self.axis(y)?],
                    points,
                ))))
            }
            Form::Choice { parameter, fade } => {
                let choice = Choice {
                    word: self.graph.steering_word(parameter)?,
                    held: self.tree.held_words,
                    children: count,
                    fade: time::checked_ticks(fade)?,
                };
                self.tree.held_words += choice.held_words();
                self.tree.choices.push(choice);
                Mixer::Choice(choice)
            }
            Form::Additive { weight, .. } => {
                Mixer::Additive(weight.map(|weight| self.axis(weight)).transpose()?)
            }
            Form::Mirror => Mixer::Mirror,
        })
    }

    fn axis(&mut self, parameter: Parameter<f32>) -> Result<Axis> {
        let word = self.graph.steering_word(parameter)?.0 as u32;
        if let Some(axis) = self.tree.axes.iter().find(|axis| axis.word == word) {
            return Ok(*axis);
        }
        let axis = Axis {
            word,
            held: self.tree.held_words as u32,
        };
        self.tree.held_words += 1;
        self.tree.axes.push(axis);
        Ok(axis)
    }
}

impl Graph {
    pub(super) fn blend_index(&self, blend: Blend) -> Result<usize> {
        (self.blends.resolve(blend.0))
            .ok_or_else(|| Error::bad_handle("the definition has no such blend"))
    }

    pub(crate) fn add_blend(&mut self, name: &str, source: &BlendSpace) -> Result<Blend> {
        source.check()?;
        let placeholder = Node {
            motion: Motion::Nothing,
            mixer: Mixer::Mirror,
            children: Vec::new(),
        };
        let mut flattener = Flattener {
            graph: self,
            tree: Tree::new(placeholder),
            members: Vec::new(),
            needs_markers: Vec::new(),
            markers: Vec::new(),
        };
        let root = flattener.blend(Motion::Nothing, source, Context::default())?;
        let Flattener {
            mut tree,
            mut members,
            needs_markers,
            markers,
            ..
        } = flattener;
        let cycle = sync::align(&self.model.0, &mut members, &markers, &needs_markers)?;
        for (member, windows) in members
            .iter_mut()
            .zip(&mut tree.windows)
            .filter(|(it, _)| it.synced)
        {
            member.place(windows, cycle);
        }
        let is_flat = root
            .children
            .iter()
            .all(|child| matches!(child.mixer, Mixer::Clip(_)));
        let space = match &root.mixer {
            Mixer::Space(space) if is_flat => Some(space.clone()),
            _ => None,
        };
        let data = BlendData {
            playable: self.next_playable()?,
            source: source.clone(),
        };
        let blend = Blend(self.blends.insert("blend", 0, name, data)?);
        tree.root = Node {
            motion: blend.into(),
            ..root
        };
        self.playables.push(Playable {
            cycle,
            members: members.into(),
            space,
            tree: Box::new(tree),
        });
        Ok(blend)
    }

    /// The index that the next playable gets.
    pub(super) fn next_playable(&self) -> Result<u16> {
        limits::check(
            "clips, blends and sections",
            self.playables.len() + 1,
            u16::MAX.into(),
        )?;
        Ok(self.playables.len() as u16)
    }
}
