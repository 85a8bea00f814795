// Parameters, playback, visibility and sockets reach the stage as they were given.
#include "expect.h"

static void parameters(void) {
    const char* text = "format = 1\nmodel = {}\njoints.root = {}\n[parameters]\n"
                       "a = 'float'\nb = 'int'\nc = 'bool'\nd = 'trigger'\ne = 'vector'\nf = 'transform'";
    const char* names[] = {"a", "b", "c", "d", "e", "f"};
    const float number = 1.5f, vector[3] = {1, 2, 3};
    const int32_t whole = -7, sent = 9;
    const bool yes = true;
    const AnimstageTransform transform = {{1, 2, 3}, {0, 1, 0, 0}, {4, 5, 6}};
    const void* values[] = {&number, &whole, &yes, &yes, vector, &transform};
    const size_t sizes[] = {4, 4, 1, 1, sizeof vector, sizeof transform};
    AnimstageDefinition* definition;
    AnimstageParameter handles[6];
    AnimstageInstance in_bulk;
    AnimstageSender* sender;
    AnimstageTransform found;
    OK(animstage_definition_from_toml("text", text, strlen(text), NULL, &definition));
    const Scene scene = scene_of(definition);
    OK(animstage_spawn(scene.stage, scene.kind, ORIGIN, &in_bulk));
    for (AnimstageType type = 0; type < 6; ++type) {
        OK(animstage_definition_parameter(definition, names[type], type, &handles[type]));
        OK(animstage_set_all(scene.stage, handles[type], type, &in_bulk, values[type], 1));
        OK(animstage_get(scene.stage, in_bulk, handles[type], type, &found));
        EXPECT(memcmp(&found, values[type], sizes[type]) == 0);
    }
    OK(animstage_set_float(scene.stage, scene.instance, handles[0], number));
    OK(animstage_set_int(scene.stage, scene.instance, handles[1], whole));
    OK(animstage_set_bool(scene.stage, scene.instance, handles[2], yes));
    OK(animstage_fire(scene.stage, scene.instance, handles[3]));
    OK(animstage_set_vector(scene.stage, scene.instance, handles[4], vector));
    OK(animstage_set_transform(scene.stage, scene.instance, handles[5], &transform));
    for (AnimstageType type = 0; type < 6; ++type) {
        OK(animstage_get(scene.stage, scene.instance, handles[type], type, &found));
        EXPECT(memcmp(&found, values[type], sizes[type]) == 0);
    }

    OK(animstage_sender_create(scene.stage, 1, &sender));
    OK(animstage_sender_set(sender, in_bulk, handles[1], ANIMSTAGE_TYPE_INT, &sent));
    REFUSED(animstage_sender_set(sender, in_bulk, handles[1], ANIMSTAGE_TYPE_INT, &whole), ANIMSTAGE_LIMIT, "full");
    OK(animstage_sender_destroy(sender));
    OK(animstage_update(scene.stage, 0));
    OK(animstage_get(scene.stage, in_bulk, handles[1], ANIMSTAGE_TYPE_INT, &found));
    EXPECT(memcmp(&found, &sent, sizeof sent) == 0);
    close_scene(scene);
}

static void playback(Scene scene) {
    AnimstagePlay gait = {sizeof gait}, wave = {sizeof wave, .fade = 0.5f, .inertialize = true};
    AnimstagePlayback now = {sizeof now};
    AnimstageEvent event = {sizeof event};
    AnimstageLayer arm;
    AnimstageText name;
    size_t count;
    OK(animstage_definition_blend(scene.definition, "gait", &gait.blend));
    OK(animstage_play(scene.stage, scene.instance, &gait));
    OK(animstage_set_speed(scene.stage, scene.instance, 0));
    OK(animstage_update(scene.stage, 1));
    OK(animstage_jump(scene.stage, scene.instance, 0, 0.25f));
    OK(animstage_scrub(scene.stage, scene.instance, 0, 0.75f));
    OK(animstage_reload(scene.stage, scene.kind, scene.definition));
    OK(animstage_update(scene.stage, 1));
    OK(animstage_playback(scene.stage, scene.instance, 0, &now));
    EXPECT(now.blend == gait.blend && now.clip == 0 && now.state == 0);
    NEAR(now.time, 0.75);
    OK(animstage_events(scene.stage, &event, 1, &count));
    OK(animstage_definition_event_name(scene.definition, event.name, &name));
    EXPECT(count == 1 && says(name, "step_right"));

    OK(animstage_definition_state(scene.definition, "wave", &wave.state));
    OK(animstage_definition_layer(scene.definition, "arm", &arm));
    OK(animstage_play(scene.stage, scene.instance, &wave));
    OK(animstage_playback(scene.stage, scene.instance, arm, &now));
    OK(animstage_definition_state_name(scene.definition, now.state, &name));
    EXPECT(says(name, "wave") && now.fading);
}

static AnimstageInstanceReport after_a_frame(Scene scene) {
    AnimstageInstanceReport report = {sizeof report};
    OK(animstage_update(scene.stage, 0.01));
    OK(animstage_instance_report(scene.stage, scene.instance, &report));
    return report;
}

static void visibility(Scene scene) {
    AnimstageView view = {sizeof view, ANIMSTAGE_PROJECTION_ORTHOGRAPHIC, {0, 0, 20}, {0, 0, -1}, {0, 1, 0}, 0, 20, 1};
    const AnimstageView matrix = {sizeof matrix, ANIMSTAGE_PROJECTION_MATRIX,
                                  .view_projection = {[0] = 0.1f, [5] = 0.1f, [15] = 1}, .weight = 2};
    const float aside[3] = {50, 0, 0}, own = 0.5f, cameras = -1;
    OK(animstage_set_views(scene.stage, &view, 1));
    const float plain = after_a_frame(scene).significance;
    EXPECT(plain > 0.05);
    OK(animstage_set_views(scene.stage, &matrix, 1));
    OK(animstage_set_bias(scene.stage, scene.instance, 1.5f));
    OK(animstage_set_scale(scene.stage, scene.instance, 2));
    OK(animstage_camera_cut(scene.stage));
    NEAR(after_a_frame(scene).significance, plain * 6);
    OK(animstage_force_tier(scene.stage, scene.instance, 2));
    EXPECT(after_a_frame(scene).tier == 2);
    OK(animstage_set_tiers(scene.stage, scene.kind, ANIMSTAGE_TIERS_OFF));
    EXPECT(after_a_frame(scene).tier == 0);

    OK(animstage_teleport(scene.stage, scene.instance, aside));
    EXPECT(!after_a_frame(scene).visible);
    OK(animstage_set_significance(scene.stage, &scene.instance, &own, 1));
    EXPECT(after_a_frame(scene).visible);
    OK(animstage_set_significance(scene.stage, &scene.instance, &cameras, 1));
    EXPECT(!after_a_frame(scene).visible);
    view.margin = 45;
    OK(animstage_set_views(scene.stage, &view, 1));
    EXPECT(after_a_frame(scene).visible);
    view.margin = 0;
    view.eye[0] = 50;
    view.far_distance = 5;
    OK(animstage_set_views(scene.stage, &view, 1));
    EXPECT(!after_a_frame(scene).visible);
    OK(animstage_set_exempt(scene.stage, scene.instance, true));
    EXPECT(after_a_frame(scene).visible);
}

static void sockets(Scene scene) {
    AnimstageSnapshotReader* reader;
    AnimstageSocket tool;
    AnimstageMat3x4 drawn, exact, held;
    AnimstagePose pose = {sizeof pose};
    uint64_t frame;
    size_t count;
    OK(animstage_definition_socket(scene.definition, "tool", &tool));
    OK(animstage_snapshot_reader_create(scene.stage, &reader));
    REFUSED(animstage_socket(scene.stage, scene.instance, tool, &drawn), ANIMSTAGE_NO_POSE, "no pose");
    OK(animstage_update(scene.stage, 0.3));
    OK(animstage_socket(scene.stage, scene.instance, tool, &drawn));
    OK(animstage_exact_socket(scene.stage, scene.instance, tool, &exact));
    NEAR(drawn.rows[0][3], -0.31);
    NEAR(drawn.rows[2][3], exact.rows[2][3]);

    // A snapshot outlasts later frames, and the stage itself.
    OK(animstage_snapshot_latest(reader, &frame));
    OK(animstage_update(scene.stage, 0.3));
    close_scene(scene);
    OK(animstage_snapshot_socket(reader, scene.instance, tool, &held));
    EXPECT(frame == 1 && memcmp(&held, &drawn, sizeof held) == 0);
    OK(animstage_snapshot_poses(reader, &pose, 1, &count));
    EXPECT(pose.instance == scene.instance && pose.present);
    OK(animstage_snapshot_pose(reader, 0, &pose));
    EXPECT(!pose.present);
    OK(animstage_snapshot_reader_destroy(reader));
}

int main(void) {
    const Scene playing = robot_scene(), watched = robot_scene();
    parameters();
    playback(playing);
    visibility(watched);
    sockets(robot_scene());
    close_scene(playing);
    close_scene(watched);
    return 0;
}
