// An engine loop with its own thread pool and a render thread.
//
// engine DEFINITION [TRACE]
//
// With TRACE it runs with no budget, so that every run is the same, and writes each frame's events
// and palettes there.

#include "renderer.hpp"
#include "support.hpp"
#include "thread_pool.hpp"

#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace {

constexpr size_t ROBOTS = 96;
constexpr size_t FRAMES = 120;

std::array<float, 3> position(size_t robot, size_t frame) {
    const float column = float(robot % 8), row = float(robot / 8);
    return {column * 4 - 14, 0, float(frame) / 32 - row * 8};
}

std::shared_ptr<AnimstageStage> make_stage(ThreadPool& pool) {
    auto executor = sized<AnimstageExecutor>();
    executor.user = &pool;
    executor.threads = [](void* user) noexcept { return uint32_t(static_cast<ThreadPool*>(user)->threads()); };
    executor.spawn = [](void* user, AnimstageTicket* ticket) noexcept {
        static_cast<ThreadPool*>(user)->submit([ticket] { animstage_ticket_run(ticket); });
    };
    auto settings = sized<AnimstageStageSettings>();
    settings.executor = &executor;
    AnimstageStage* stage = nullptr;
    check(animstage_stage_create(&settings, &stage));
    return {stage, animstage_stage_destroy};
}

// The game's side: robots that walk, wave, dash, and come and go.
class Crowd {
public:
    Crowd(AnimstageStage* stage, const char* path) : stage_(stage) {
        AnimstageDefinition* definition = nullptr;
        check(animstage_definition_load(path, &definition));
        const std::shared_ptr<AnimstageDefinition> owner(definition, animstage_definition_destroy);
        check(animstage_definition_parameter(definition, "speed", ANIMSTAGE_TYPE_FLOAT, &speed_));
        check(animstage_definition_parameter(definition, "greet", ANIMSTAGE_TYPE_TRIGGER, &greet_));
        check(animstage_definition_clip(definition, "run", &run_));
        auto capacity = sized<AnimstageCapacity>();
        capacity.instances = ROBOTS;
        check(animstage_add_kind(stage, definition, &capacity, &kind_));
        for (size_t robot = 0; robot < ROBOTS; ++robot) spawn(robot, 0);
    }

    void think(size_t frame) {
        const size_t chosen = frame * 7 % ROBOTS;
        if (frame % 3 == 0) {
            check(animstage_fire(stage_, robots_[chosen], greet_));
        } else if (frame % 3 == 1) {
            auto dash = sized<AnimstagePlay>();
            dash.clip = run_;
            dash.once = true;
            dash.speed = 1.5f;
            dash.age = 0.125f;
            dash.fade = 0.25f;
            check(animstage_play(stage_, robots_[chosen], &dash));
        } else {
            check(animstage_despawn(stage_, robots_[chosen]));
            spawn(chosen, frame);
        }
        std::array<std::array<float, 3>, ROBOTS> positions;
        std::array<float, ROBOTS> speeds;
        for (size_t robot = 0; robot < ROBOTS; ++robot) {
            positions[robot] = position(robot, frame);
            speeds[robot] = float((robot + frame / 40) % 5);
        }
        check(animstage_set_positions(stage_, robots_.data(), positions[0].data(), sizeof positions[0], ROBOTS));
        check(animstage_set_all(stage_, speed_, ANIMSTAGE_TYPE_FLOAT, robots_.data(), speeds.data(), ROBOTS));
    }

private:
    void spawn(size_t robot, size_t frame) {
        check(animstage_spawn(stage_, kind_, position(robot, frame).data(), &robots_[robot]));
    }

    AnimstageStage* stage_;
    AnimstageKind kind_ = 0;
    AnimstageParameter speed_ = 0, greet_ = 0;
    AnimstageClip run_ = 0;
    std::array<AnimstageInstance, ROBOTS> robots_{};
};

AnimstageView camera(size_t frame) {
    auto view = sized<AnimstageView>();
    view.eye[0] = float(frame) / 8;
    view.eye[1] = 2;
    view.eye[2] = 6;
    view.forward[2] = -1;
    view.up[1] = 1;
    view.fov_y = 1;
    view.aspect = 1.5f;
    return view;
}

Palettes copy_palettes(const AnimstageStage* stage) {
    std::vector<AnimstagePose> poses;
    list(animstage_poses, stage, poses);
    Palettes palettes;
    for (const AnimstagePose& pose : poses) upload(pose, palettes);
    return palettes;
}

void write_trace(std::FILE* file, size_t frame, const std::vector<AnimstageEvent>& events, const Palettes& palettes) {
    for (const AnimstageEvent& event : events) {
        uint32_t index = 0;
        check(animstage_instance_index(event.instance, &index));
        std::fprintf(file, "%zu event %" PRIu32 " %" PRIu32 " %" PRIx64 " %.9f %.9f\n", frame, index, event.kind,
                     event.clip ^ event.name ^ event.state ^ event.layer, event.time, double(event.weight));
    }
    for (const auto& [index, floats] : palettes) {
        std::fprintf(file, "%zu pose %" PRIu32, frame, index);
        for (const float number : floats) {
            uint32_t bits = 0;
            std::memcpy(&bits, &number, sizeof bits);
            std::fprintf(file, " %" PRIx32, bits);
        }
        std::fputc('\n', file);
    }
}

void run(const char* definition, std::FILE* trace) {
    ThreadPool pool(3);
    const std::shared_ptr<AnimstageStage> stage = make_stage(pool);
    check(animstage_set_budget(stage.get(), trace ? ANIMSTAGE_BUDGET_UNLIMITED : ANIMSTAGE_BUDGET_CPU, 0.001));
    Crowd crowd(stage.get(), definition);
    Renderer renderer(stage.get());

    std::vector<AnimstageEvent> events;
    size_t heard = 0, helped = 0;
    auto report = sized<AnimstageFrameReport>();
    for (size_t frame = 0; frame < FRAMES; ++frame) {
        crowd.think(frame);
        const AnimstageView view = camera(frame);
        check(animstage_set_views(stage.get(), &view, 1));
        check(animstage_update(stage.get(), 1.0 / 60));
        list(animstage_events, stage.get(), events);
        check(animstage_report(stage.get(), &report));
        heard += events.size();
        helped += report.helpers > 0;
        if (trace) write_trace(trace, frame, events, copy_palettes(stage.get()));
    }

    if (renderer.finish() != copy_palettes(stage.get())) {
        throw std::runtime_error("the render thread's palettes are not the stage's");
    }
    std::printf("%zu frames, %zu of them helped by the pool; %zu events; %" PRIu32 " of %" PRIu32 " robots in view\n",
                FRAMES, helped, heard, report.visible, report.registered);
}

} // namespace

int main(int count, char** arguments) {
    if (count < 2 || count > 3) {
        std::fputs("usage: engine DEFINITION [TRACE]\n", stderr);
        return 2;
    }
    try {
        const std::unique_ptr<std::FILE, int (*)(std::FILE*)> trace(
            count == 3 ? std::fopen(arguments[2], "w") : nullptr, std::fclose);
        if (count == 3 && !trace) throw std::runtime_error("the trace cannot be written");
        run(arguments[1], trace.get());
    } catch (const std::exception& error) {
        std::fprintf(stderr, "engine: %s\n", error.what());
        return 1;
    }
}
