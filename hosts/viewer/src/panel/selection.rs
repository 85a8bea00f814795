//! The selected instance: its states, weights, parameters, actions and events.

use super::heading;
use crate::colors::{BLUE, VIOLET};
use crate::viewer::Viewer;
use crate::world::World;
use animstage::{ActionOptions, Definition, Description, Instance, ParameterType, ParameterValue};
use anyhow::Result;
use eframe::egui::{Color32, DragValue, ProgressBar, Response, Ui};

pub fn show(ui: &mut Ui, viewer: &mut Viewer) -> Result<()> {
    let Some(place) = viewer.selected else {
        heading(ui, "Selection");
        ui.weak("Click a character or a row to see its state, weights and events.");
        return Ok(());
    };
    let world = &mut viewer.world;
    let (instance, kind) = (world.instance(place), &world.kinds[world.kind(place)]);
    let definition = kind.definition.clone();
    ui.add_space(3.0);
    ui.horizontal(|ui| {
        if ui.button("Look at").clicked() {
            viewer.picture.camera = world.close_up(place);
        }
        ui.strong(format!("{} {place}", kind.name));
        ui.checkbox(&mut viewer.controls.selected_skeleton, "Bones");
    });
    let description = world.stage().describe(instance)?;
    ui.columns_const(|[left, right]| {
        trees(left, &description);
        morphs(left, world, instance, &definition)?;
        // The simulation owns a unit's parameters.
        left.add_enabled_ui(!world.is_battle(), |ui| {
            parameters(ui, world, instance, &definition)?;
            time_scale(ui, world, instance, description.time_scale)?;
            actions(ui, world, instance, &definition)
        })
        .inner?;
        if !description.transitions.is_empty() {
            right.weak("Last transitions");
        }
        for transition in &description.transitions {
            right.label(transition.to_string());
        }
        right.weak("Recent events");
        for (time, name) in world.events(place) {
            right.label(format!("{time:.2} s   {name}"));
        }
        Ok(())
    })
}

fn trees(ui: &mut Ui, description: &Description) {
    for layer in &description.layers {
        let states = layer.states.join(" > ");
        let states = if states.is_empty() {
            "no state"
        } else {
            &states
        };
        ui.label(format!("{}: {states}, at {:.2}", layer.name, layer.weight));
        match layer.action.as_ref().map(|action| (action, &layer.section)) {
            Some((action, Some(section))) => _ = ui.label(format!("action: {action} > {section}")),
            Some((action, None)) => _ = ui.label(format!("action: {action}")),
            None => {}
        }
        for node in &layer.nodes {
            let time = node.time.map(|time| format!(", {time:.2} s"));
            ui.horizontal(|ui| {
                ui.add_space(8.0 * node.depth as f32);
                weight_bar(
                    ui,
                    &(node.name.clone() + &time.unwrap_or_default()),
                    node.weight,
                    BLUE,
                );
            });
        }
    }
    for window in &description.windows {
        ui.label(format!("open: {window}"));
    }
    for (name, value) in &description.curves {
        ui.label(format!("curve {name}: {value:.2}"));
    }
}

fn morphs(ui: &mut Ui, world: &World, instance: Instance, definition: &Definition) -> Result<()> {
    let (stage, model) = (world.stage(), definition.model());
    let weights = stage
        .pose(instance)?
        .map_or(&[][..], |pose| pose.morph_weights());
    for (at, (morph, weight)) in model
        .morphs()
        .iter()
        .zip(weights)
        .enumerate()
        .filter(|(_, (_, weight))| weight.abs() >= 0.005)
    {
        let name = if morph.name.is_empty() {
            &format!("morph {at}")
        } else {
            &morph.name
        };
        weight_bar(ui, name, *weight, VIOLET);
    }
    Ok(())
}

fn weight_bar(ui: &mut Ui, name: &str, weight: f32, color: Color32) {
    let bar = ProgressBar::new(weight)
        .desired_height(16.0)
        .corner_radius(2.0)
        .fill(color.gamma_multiply(0.5));
    ui.add(bar.text(format!("{weight:.2}  {name}")));
}

/// Puts `name` before `fields`, and returns the response of them all.
fn labelled<const N: usize>(ui: &mut Ui, name: &str, fields: [DragValue; N]) -> Response {
    let label = ui.label(name);
    let id = label.id;
    fields
        .into_iter()
        .fold(label, |all, field| all | ui.add(field).labelled_by(id))
}

fn parameters(
    ui: &mut Ui,
    world: &mut World,
    instance: Instance,
    definition: &Definition,
) -> Result<()> {
    for (name, holds) in definition.parameters() {
        let mut field = Field {
            world,
            instance,
            definition,
            name,
        };
        let row = ui.horizontal_wrapped(|ui| match holds {
            ParameterType::Float => field
                .edit(|value: &mut f32| labelled(ui, name, [DragValue::new(value).speed(0.02)])),
            ParameterType::Int => {
                field.edit(|value: &mut i32| labelled(ui, name, [DragValue::new(value)]))
            }
            ParameterType::Bool => field.edit(|value: &mut bool| ui.checkbox(value, name)),
            ParameterType::Vector => field.edit(|value: &mut [f32; 3]| {
                labelled(
                    ui,
                    name,
                    value
                        .each_mut()
                        .map(|part| DragValue::new(part).speed(0.02)),
                )
            }),
            ParameterType::Trigger if ui.button(name).clicked() => Ok(field
                .world
                .stage_mut()
                .fire(instance, definition.parameter(name)?)?),
            _ => Ok(()),
        });
        row.inner?;
    }
    Ok(())
}

fn time_scale(
    ui: &mut Ui,
    world: &mut World,
    instance: Instance,
    mut time_scale: f32,
) -> Result<()> {
    let field = DragValue::new(&mut time_scale)
        .speed(0.02)
        .range(0.0..=10.0)
        .clamp_existing_to_range(false);
    if ui
        .horizontal(|ui| labelled(ui, "time scale", [field]))
        .inner
        .changed()
    {
        world.stage_mut().set_time_scale(instance, time_scale)?;
    }
    Ok(())
}

fn actions(
    ui: &mut Ui,
    world: &mut World,
    instance: Instance,
    definition: &Definition,
) -> Result<()> {
    for (action, name) in definition.actions() {
        let row = ui.horizontal_wrapped(|ui| {
            if ui.button(format!("Play {name}")).clicked() {
                world
                    .stage_mut()
                    .play_action(instance, action, ActionOptions::new())?;
            }
            let sections = definition.sections(action);
            for (section, name) in sections.filter(|_| definition.sections(action).count() > 1) {
                if ui.button(format!("to {name}")).clicked() {
                    world
                        .stage_mut()
                        .jump_to_section(instance, action, section)?;
                }
            }
            if ui.button("Stop").clicked() {
                world.stage_mut().stop_action(instance, action, None)?;
            }
            anyhow::Ok(())
        });
        row.inner?;
    }
    Ok(())
}

struct Field<'a> {
    world: &'a mut World,
    instance: Instance,
    definition: &'a Definition,
    name: &'a str,
}

impl Field<'_> {
    fn edit<T: ParameterValue>(&mut self, widget: impl FnOnce(&mut T) -> Response) -> Result<()> {
        let parameter = self.definition.parameter(self.name)?;
        let mut value = self.world.stage().get(self.instance, parameter)?;
        if widget(&mut value).changed() {
            self.world
                .stage_mut()
                .set(self.instance, parameter, value)?;
        }
        Ok(())
    }
}
