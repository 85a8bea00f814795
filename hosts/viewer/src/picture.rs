//! The picture in the middle of the window: drawing it, steering its camera, and clicks on it.

use crate::camera::{Camera, Lens};
use crate::gpu::Gpu;
use crate::render::{Drawing, Renderer};
use anyhow::Result;
use eframe::egui::{self, PointerButton, Rect, Response};
use glam::Vec2;

pub struct Picture {
    gpu: Gpu,
    pub renderer: Renderer,
    pub camera: Camera,
    aspect: f32,
    texture: Option<egui::TextureId>,
}

impl Picture {
    pub fn new(gpu: &Gpu, camera: Camera) -> Self {
        Self {
            gpu: gpu.clone(),
            renderer: Renderer::new(gpu),
            camera,
            aspect: 1.0,
            texture: None,
        }
    }

    pub fn lens(&self) -> Lens {
        self.camera.lens(self.aspect)
    }

    /// A software GPU draws on the stage's cores, and would spoil the times that it measures.
    pub fn free_the_cores(&self) -> Result<()> {
        if self.gpu.is_software() {
            self.gpu
                .device()
                .poll(wgpu::PollType::wait_indefinitely())?;
        }
        Ok(())
    }

    /// Takes the rest of `ui`, and moves the camera by what the pointer does there.
    pub fn steer(&mut self, ui: &mut egui::Ui) -> Response {
        let size = ui.available_size().max(egui::Vec2::splat(1.0));
        let response = ui.allocate_response(size, egui::Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Picture"));
        self.aspect = size.x / size.y;
        let drag = Vec2::new(response.drag_delta().x, response.drag_delta().y) / size.y;
        let is_plain =
            response.dragged_by(PointerButton::Primary) && !ui.input(|input| input.modifiers.shift);
        // Seen from above, a plain drag moves the map.
        if is_plain != self.camera.is_top_down {
            self.camera.turn(drag);
        } else {
            self.camera.pan(drag);
        }
        if response.hovered() {
            self.camera.zoom(
                ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 300.0).exp()),
            );
        }
        response
    }

    /// Returns how many figures it drew.
    pub fn paint(&mut self, ui: &egui::Ui, rect: Rect, drawing: Drawing) -> Result<usize> {
        let (drawn, lens) = (self.renderer.upload(drawing), self.lens());
        let pixels = (rect.size() * ui.pixels_per_point()).round();
        let view = self
            .renderer
            .draw(&lens, [pixels.x as u32, pixels.y as u32]);
        let (device, filter) = (self.gpu.device(), wgpu::FilterMode::Nearest);
        let mut painter = self.gpu.state.renderer.write();
        let texture = *self
            .texture
            .get_or_insert_with(|| painter.register_native_texture(device, view, filter));
        painter.update_egui_texture_from_wgpu_texture(device, view, filter, texture);
        let whole = Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
        ui.painter()
            .image(texture, rect, whole, egui::Color32::WHITE);
        self.gpu.check().map(|()| drawn)
    }

    /// The place of the instance under the pointer.
    pub fn pick(&self, response: &Response) -> Result<Option<usize>> {
        let Some(pointer) = response.interact_pointer_pos() else {
            return Ok(None);
        };
        let point = (pointer - response.rect.min) / response.rect.size();
        Ok(self
            .renderer
            .pick(&self.lens(), Vec2::new(point.x, point.y))?
            .map(crate::drawing::place))
    }
}
