// Saves, digests, recalling and recordings.
#include "streams.h"

typedef struct {
    unsigned char bytes[4096];
    size_t length;
} Save;

static Save save_of(Scene scene) {
    Save save;
    OK(animstage_save(scene.stage, save.bytes, sizeof save.bytes, &save.length));
    return save;
}

static uint64_t digest_of(const AnimstageStage* stage) {
    uint64_t digest;
    OK(animstage_digest(stage, &digest));
    return digest;
}

static void set_speed(Scene scene, float value) {
    AnimstageParameter speed;
    OK(animstage_definition_parameter(scene.definition, "speed", ANIMSTAGE_TYPE_FLOAT, &speed));
    OK(animstage_set_float(scene.stage, scene.instance, speed, value));
}

static void a_rollback_ends_where_the_first_run_did(void) {
    const Scene scene = robot_scene();
    char difference[256];
    size_t count;
    double seconds;
    run_frames(scene.stage, 20);
    const Save early = save_of(scene);
    REFUSED(animstage_save(scene.stage, difference, 4, &count), ANIMSTAGE_SHORT_BUFFER, "");
    EXPECT(count == early.length);
    run_frames(scene.stage, 40);
    const Save late = save_of(scene);
    const uint64_t digest = digest_of(scene.stage);

    EXPECT(animstage_restore(scene.stage, early.bytes, early.length - 1) == ANIMSTAGE_MALFORMED);
    OK(animstage_restore(scene.stage, early.bytes, early.length));
    OK(animstage_time(scene.stage, &seconds));
    NEAR(seconds, 20.0 / 60);
    EXPECT(digest_of(scene.stage) != digest);
    for (int frame = 0; frame < 40; ++frame) OK(animstage_advance(scene.stage, 1.0 / 60));
    EXPECT(digest_of(scene.stage) == digest);

    set_speed(scene, 3);
    const Save other = save_of(scene);
    OK(animstage_first_difference(late.bytes, late.length, late.bytes, late.length, difference, 256, &count));
    EXPECT(count == 1);
    OK(animstage_first_difference(late.bytes, late.length, other.bytes, other.length, difference, 256, &count));
    EXPECT(strstr(difference, "speed"));
    close_scene(scene);
}

static void an_instance_is_recalled_and_copied(void) {
    const Scene scene = robot_scene();
    const float moved[3] = {5, 0, 0};
    AnimstageSocket tool;
    AnimstageInstance twin;
    AnimstageMat3x4 then, other;
    Save save;
    float position[3];
    double seconds;
    OK(animstage_definition_socket(scene.definition, "tool", &tool));
    OK(animstage_set_exact_mode(scene.stage, true));
    run_frames(scene.stage, 15);
    OK(animstage_exact_socket(scene.stage, scene.instance, tool, &then));
    OK(animstage_save_instance(scene.stage, scene.instance, save.bytes, sizeof save.bytes, &save.length));
    OK(animstage_teleport(scene.stage, scene.instance, moved));
    run_frames(scene.stage, 25);
    OK(animstage_exact_socket(scene.stage, scene.instance, tool, &other));
    EXPECT(memcmp(&then, &other, sizeof then) != 0);

    OK(animstage_recall(scene.stage, save.bytes, save.length, scene.instance, &seconds, position));
    OK(animstage_recall_socket(scene.stage, save.bytes, save.length, scene.instance, tool, &other));
    EXPECT(memcmp(&then, &other, sizeof then) == 0 && position[0] == 0);
    NEAR(seconds, 0.25);
    OK(animstage_spawn(scene.stage, scene.kind, moved, &twin));
    OK(animstage_restore_instance(scene.stage, twin, save.bytes, save.length));
    OK(animstage_exact_socket(scene.stage, twin, tool, &other));
    EXPECT(memcmp(&then, &other, sizeof then) == 0);
    close_scene(scene);
}

static void note_dropped(void* user, AnimstageText what, const AnimstageInstance* instances, size_t count) {
    if (says(what, "state \"move\"") && count == 1) *(AnimstageInstance*)user = instances[0];
}

static void a_patched_game_hears_what_was_dropped(void) {
    const char* text = "format = 1\nmodel.file = 'robot.gltf'\nstates.idle = { clip = 'idle' }";
    const AnimstageFiles files = {sizeof files, NULL, read_example};
    const Scene scene = robot_scene();
    AnimstageDefinition* patched;
    AnimstageInstance affected = 0;
    run_frames(scene.stage, 30);
    const Save save = save_of(scene);
    OK(animstage_definition_from_toml("robot.toml", text, strlen(text), &files, &patched));
    OK(animstage_reload(scene.stage, scene.kind, patched));
    EXPECT(animstage_restore(scene.stage, save.bytes, save.length) != ANIMSTAGE_OK);
    OK(animstage_restore_by_name(scene.stage, save.bytes, save.length, note_dropped, &affected));
    EXPECT(affected == scene.instance);
    OK(animstage_definition_destroy(patched));
    close_scene(scene);
}

static void a_recording_replays(void) {
    const Scene scene = robot_scene();
    Bytes recording = {0};
    const AnimstageWriter writer = writer_to(&recording);
    const AnimstageReader reader = reader_of(&recording);
    AnimstageStage* replay;
    AnimstageText note;
    bool played, is_truncated;
    int frames = -1;
    OK(animstage_start_recording(scene.stage, &writer, "level 3"));
    run_frames(scene.stage, 5);
    set_speed(scene, 0);
    run_frames(scene.stage, 7);
    OK(animstage_stop_recording(scene.stage));

    OK(animstage_replay_create(NULL, &reader, &replay));
    EXPECT(animstage_replay_step(replay, &played) == ANIMSTAGE_NOT_FOUND);
    OK(animstage_replay_offer(replay, scene.definition));
    for (played = true; played; ++frames) OK(animstage_replay_step(replay, &played));
    OK(animstage_replay_info(replay, &note, &is_truncated));
    EXPECT(frames == 12 && says(note, "level 3") && !is_truncated && digest_of(replay) == digest_of(scene.stage));
    REFUSED(animstage_update(replay, 0.1), ANIMSTAGE_INVALID, "replay");
    REFUSED(animstage_replay_step(scene.stage, &played), ANIMSTAGE_INVALID, "animstage_replay_create");
    OK(animstage_stage_destroy(replay));
    free(recording.start);
    close_scene(scene);
}

int main(void) {
    a_rollback_ends_where_the_first_run_did();
    an_instance_is_recalled_and_copied();
    a_patched_game_hears_what_was_dropped();
    a_recording_replays();
    return 0;
}
