// Bad input gets a status and a message, and changes nothing.
#include "expect.h"

#define NULL_REFUSED(call, name) REFUSED(call, ANIMSTAGE_NULL_POINTER, "`" name "` is null")
#define STALE(call) REFUSED(call, ANIMSTAGE_BAD_HANDLE, "despawned")

static uint32_t alive(Scene scene) {
    AnimstageFrameReport report = {sizeof report};
    OK(animstage_update(scene.stage, 0));
    OK(animstage_report(scene.stage, &report));
    return report.registered;
}

static void null_pointers(Scene scene) {
    AnimstageDefinition* definition = scene.definition;
    AnimstageInstance instance;
    AnimstageEvent event = {sizeof event};
    const AnimstageExecutor executor = {sizeof executor};
    const AnimstageStageSettings settings = {sizeof settings, &executor};
    AnimstageStage* stage;
    size_t count;
    NULL_REFUSED(animstage_update(NULL, 0), "stage");
    NULL_REFUSED(animstage_stage_create(NULL, NULL), "stage");
    NULL_REFUSED(animstage_stage_create(&settings, &stage), "threads");
    NULL_REFUSED(animstage_definition_load(NULL, &definition), "path");
    EXPECT(definition == NULL);
    NULL_REFUSED(animstage_definition_clip(NULL, "walk", &instance), "definition");
    NULL_REFUSED(animstage_definition_clip(scene.definition, NULL, &instance), "name");
    NULL_REFUSED(animstage_model_builder_add_morph(NULL, "smile", 0, 0), "builder");
    NULL_REFUSED(animstage_spawn(scene.stage, scene.kind, NULL, &instance), "position");
    NULL_REFUSED(animstage_spawn(scene.stage, scene.kind, ORIGIN, NULL), "instance");
    NULL_REFUSED(animstage_play(scene.stage, scene.instance, NULL), "play");
    NULL_REFUSED(animstage_set_views(scene.stage, NULL, 1), "views");
    NULL_REFUSED(animstage_set_positions(scene.stage, NULL, ORIGIN, 0, 1), "instances");
    NULL_REFUSED(animstage_set_positions(scene.stage, &scene.instance, NULL, 0, 1), "positions");
    NULL_REFUSED(animstage_events(scene.stage, NULL, 1, &count), "buffer");
    NULL_REFUSED(animstage_events(scene.stage, &event, 1, NULL), "count");
    NULL_REFUSED(animstage_snapshot_latest(NULL, &instance), "reader");
    NULL_REFUSED(animstage_ticket_run(NULL), "ticket");
    OK(animstage_set_positions(scene.stage, NULL, NULL, 0, 0));
    OK(animstage_stage_destroy(NULL));
    EXPECT(alive(scene) == 1);
}

static void stale_handles(Scene scene) {
    const Scene other = robot_scene();
    AnimstageInstance both[2];
    AnimstagePose pose = {sizeof pose};
    AnimstagePlay play = {sizeof play, .clip = 12345};
    const bool hidden[2] = {true, true};
    OK(animstage_spawn(scene.stage, scene.kind, ORIGIN, &both[0]));
    OK(animstage_despawn(scene.stage, both[0]));
    OK(animstage_spawn(scene.stage, scene.kind, ORIGIN, &both[1]));
    STALE(animstage_despawn(scene.stage, both[0]));
    STALE(animstage_pose(scene.stage, both[0], &pose));
    STALE(animstage_set_speed(scene.stage, 0, 1));
    STALE(animstage_set_speed(scene.stage, UINT64_MAX, 1));
    STALE(animstage_set_speed(scene.stage, other.instance, 1));
    REFUSED(animstage_spawn(scene.stage, other.kind, ORIGIN, &both[0]), ANIMSTAGE_BAD_HANDLE, "another stage");
    REFUSED(animstage_play(scene.stage, both[1], &play), ANIMSTAGE_BAD_HANDLE, "clip");

    // The entry after the stale one still counts.
    STALE(animstage_set_hidden(scene.stage, both, hidden, 2));
    EXPECT(alive(scene) == 2);
    OK(animstage_pose(scene.stage, both[1], &pose));
    EXPECT(!pose.present && pose.palette == NULL);
    OK(animstage_despawn(scene.stage, both[1]));
    close_scene(other);
}

static void short_buffers(Scene scene) {
    AnimstagePose pose = {sizeof pose};
    AnimstageEvent events[16] = {{sizeof events[0]}};
    size_t count, needed;
    // On the heap, where valgrind sees a write past the end.
    float* one_matrix = malloc(16 * sizeof(float));
    AnimstageEvent* one_event = calloc(1, sizeof *one_event);
    one_event->size = sizeof *one_event;

    OK(animstage_update(scene.stage, 2));
    OK(animstage_pose(scene.stage, scene.instance, &pose));
    REFUSED(animstage_copy_palette(&pose, ANIMSTAGE_LAYOUT_4X4, one_matrix, 1, &count), ANIMSTAGE_SHORT_BUFFER, "room for 1");
    EXPECT(count == pose.palette_length && count > 1);
    REFUSED(animstage_poses(scene.stage, NULL, 0, &count), ANIMSTAGE_SHORT_BUFFER, "room for 0");
    REFUSED(animstage_events(scene.stage, one_event, 1, &needed), ANIMSTAGE_SHORT_BUFFER, "room for 1");
    OK(animstage_events(scene.stage, events, 16, &count));
    EXPECT(count == needed && count > 1);
    free(one_matrix);
    free(one_event);
}

static void bad_values(Scene scene) {
    AnimstageFrameReport unsized = {0};
    AnimstagePlay two_things = {sizeof two_things, .clip = 1, .state = 1};
    const AnimstageView flat = {sizeof flat};
    AnimstageDefinition* definition;
    AnimstageModelBuilder* builder;
    uint64_t handle;
    REFUSED(animstage_report(scene.stage, &unsized), ANIMSTAGE_INVALID, "sizeof");
    REFUSED(animstage_update(scene.stage, NAN), ANIMSTAGE_INVALID, "step");
    REFUSED(animstage_set_budget(scene.stage, 99, 1), ANIMSTAGE_INVALID, "99");
    REFUSED(animstage_set_budget(scene.stage, ANIMSTAGE_BUDGET_CPU, -1), ANIMSTAGE_INVALID, "negative");
    REFUSED(animstage_set_cpu_and_wall_budget(scene.stage, 1, -1), ANIMSTAGE_INVALID, "negative");
    REFUSED(animstage_set_views(scene.stage, &flat, 1), ANIMSTAGE_INVALID, "view");
    REFUSED(animstage_play(scene.stage, scene.instance, &two_things), ANIMSTAGE_INVALID, "more than one");
    REFUSED(animstage_set_positions(scene.stage, &scene.instance, ORIGIN, 0, SIZE_MAX), ANIMSTAGE_INVALID, "entries");
    REFUSED(animstage_units_update(scene.stage, 0), ANIMSTAGE_INVALID, "tick_rate");
    REFUSED(animstage_definition_clip(scene.definition, "wlak", &handle), ANIMSTAGE_NOT_FOUND, "walk");
    REFUSED(animstage_definition_clip(scene.definition, "\xff", &handle), ANIMSTAGE_INVALID, "UTF-8");
    REFUSED(animstage_definition_load("missing.toml", &definition), ANIMSTAGE_IO, "missing.toml");
    EXPECT(animstage_model_builder_from_gltf("{", 1, NULL, &builder) == ANIMSTAGE_MALFORMED);
    OK(animstage_definition_parameter(scene.definition, "speed", ANIMSTAGE_TYPE_FLOAT, &handle));
    REFUSED(animstage_set_int(scene.stage, scene.instance, handle, 1), ANIMSTAGE_BAD_HANDLE, "parameter");
}

int main(void) {
    void (*const tests[])(Scene) = {null_pointers, stale_handles, short_buffers, bad_values};
    for (size_t at = 0; at < sizeof tests / sizeof tests[0]; ++at) {
        const Scene scene = robot_scene();
        tests[at](scene);
        close_scene(scene);
    }
    return 0;
}
