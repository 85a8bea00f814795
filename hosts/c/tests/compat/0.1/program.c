// Written against release 0.1. Every later release must pass it unedited.
#include <animstage.h>

#include <stdio.h>
#include <string.h>

#define REQUIRE(condition) \
    if (!(condition)) return fprintf(stderr, "line %d: %s\n", __LINE__, animstage_last_error()), 1
#define CALL(call) REQUIRE((call) == ANIMSTAGE_OK)
#define CLOSE_TO(value, wanted) REQUIRE((value) - (wanted) < 0.01 && (wanted) - (value) < 0.01)

static const char LIFT[] = "format = 1\nmodel.file = 'lift'\nparameters.go = 'trigger'\n"
                           "states = { waiting = {}, rising = { clip = 'rise' } }\n"
                           "transitions = [{ from = 'waiting', to = 'rising', when = 'go' }]\n"
                           "sockets.roof = { joint = 'car', translation = [0.0, 3.0, 0.0] }\n";
static const char CART[] = "format = 1\nmodel = {}\njoints.body = {}\nunit.kind = 'vehicle'\n";

static const AnimstageModelBuilder* give_model(void* user, const char* path) { return path ? user : NULL; }
static uint32_t one_helper(void* user) { return user ? 0 : 1; }
static void run_now(void* user, AnimstageTicket* ticket) {
    if (!user) animstage_ticket_run(ticket);
}

static int build_lift(AnimstageDefinition** definition) {
    const char* name = "car";
    const int32_t parent = -1;
    const uint32_t joint = 0;
    const AnimstageTransform rest = {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
    const AnimstageMat3x4 identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    const float seconds[] = {0, 1}, heights[] = {0, 0, 0, 0, 4, 0};
    const AnimstageTrack track = {.size = sizeof track, .times = seconds, .values = heights, .key_count = 2};
    const AnimstageMesh mesh = {.size = sizeof mesh, .positions = heights, .vertex_count = 2};
    AnimstageFiles files = {.size = sizeof files, .model = give_model};
    AnimstageModelBuilder* model;
    CALL(animstage_model_builder_create(&model));
    CALL(animstage_model_builder_add_joints(model, &name, &parent, &rest, 1));
    CALL(animstage_model_builder_add_skin(model, NULL, &joint, &identity, 1));
    CALL(animstage_model_builder_add_mesh(model, &mesh));
    CALL(animstage_model_builder_add_clip(model, "rise", 0, &track, 1));
    CALL(animstage_model_builder_add_event(model, "rise", "ding", 0.25f));
    files.user = model;
    CALL(animstage_definition_from_toml("lift", LIFT, strlen(LIFT), &files, definition));
    CALL(animstage_model_builder_destroy(model));
    return 0;
}

static int describe_lift(const AnimstageDefinition* lift) {
    AnimstageModelInfo model = {.size = sizeof model};
    AnimstageJointInfo joint = {.size = sizeof joint};
    AnimstageMorphInfo morph = {.size = sizeof morph};
    AnimstageClipInfo clip = {.size = sizeof clip};
    AnimstageSkinInfo skin = {.size = sizeof skin};
    AnimstageMeshInfo mesh = {.size = sizeof mesh};
    size_t count;
    CALL(animstage_definition_model_info(lift, &model));
    CALL(animstage_definition_joints(lift, &joint, 1, &count));
    CALL(animstage_definition_morphs(lift, &morph, 1, &count));
    CALL(animstage_definition_clips(lift, &clip, 1, &count));
    CALL(animstage_definition_skins(lift, &skin, 1, &count));
    CALL(animstage_definition_meshes(lift, &mesh, 1, &count));
    REQUIRE(model.palette_length == 2 && joint.parent == -1 && clip.duration == 1);
    REQUIRE(skin.joint_count == 1 && mesh.palette_start == 1);
    return 0;
}

static int ride_lift(const AnimstageDefinition* lift) {
    const AnimstageExecutor executor = {.size = sizeof executor, .threads = one_helper, .spawn = run_now};
    const AnimstageStageSettings settings = {.size = sizeof settings, .executor = &executor};
    const AnimstageCapacity capacity = {.size = sizeof capacity, .instances = 1};
    const AnimstageView view = {
        .size = sizeof view, .eye = {0, 0, 5}, .forward = {0, 0, -1}, .up = {0, 1, 0}, .fov_y = 1, .aspect = 1};
    const float shaft[3] = {0, 0, 0};
    AnimstagePlay play = {.size = sizeof play, .age = 0.75f};
    AnimstagePlayback playback = {.size = sizeof playback};
    AnimstageEvent events[3] = {{.size = sizeof events[0]}};
    AnimstagePose pose = {.size = sizeof pose};
    AnimstageFrameReport frame = {.size = sizeof frame};
    AnimstageInstanceReport treatment = {.size = sizeof treatment};
    AnimstageStage* stage;
    uint64_t kind, car, go, ding, roof;
    AnimstageMat3x4 socket;
    float columns[32];
    size_t count;
    CALL(animstage_definition_parameter(lift, "go", ANIMSTAGE_TYPE_TRIGGER, &go));
    CALL(animstage_definition_event(lift, "ding", &ding));
    CALL(animstage_definition_socket(lift, "roof", &roof));
    CALL(animstage_definition_clip(lift, "rise", &play.clip));
    CALL(animstage_stage_create(&settings, &stage));
    CALL(animstage_set_budget(stage, ANIMSTAGE_BUDGET_UNLIMITED, 0));
    CALL(animstage_add_kind(stage, lift, &capacity, &kind));
    CALL(animstage_spawn(stage, kind, shaft, &car));
    CALL(animstage_set_views(stage, &view, 1));
    CALL(animstage_fire(stage, car, go));
    CALL(animstage_update(stage, 0.5));

    REQUIRE(animstage_events(stage, events, 2, &count) == ANIMSTAGE_SHORT_BUFFER && count == 3);
    CALL(animstage_events(stage, events, 3, &count));
    REQUIRE(events[0].kind == ANIMSTAGE_EVENT_EXITED && events[1].kind == ANIMSTAGE_EVENT_ENTERED);
    REQUIRE(events[2].instance == car && events[2].name == ding);
    CLOSE_TO(events[2].time, 0.25);
    CALL(animstage_pose(stage, car, &pose));
    CALL(animstage_copy_palette(&pose, ANIMSTAGE_LAYOUT_4X4, columns, 2, &count));
    CALL(animstage_socket(stage, car, roof, &socket));
    CLOSE_TO(pose.palette[0].rows[1][3], 2);
    CLOSE_TO(columns[13], 2);
    CLOSE_TO(socket.rows[1][3], 5);
    CALL(animstage_report(stage, &frame));
    CALL(animstage_instance_report(stage, car, &treatment));
    REQUIRE(frame.frame == 1 && frame.evaluated == 1 && treatment.visible);

    CALL(animstage_play(stage, car, &play));
    CALL(animstage_playback(stage, car, 0, &playback));
    REQUIRE(playback.clip == play.clip && playback.progress == 0.75f);
    CALL(animstage_despawn(stage, car));
    REQUIRE(animstage_pose(stage, car, &pose) == ANIMSTAGE_BAD_HANDLE);
    CALL(animstage_stage_destroy(stage));
    return 0;
}

static int drive_cart(void) {
    const AnimstageStageSettings settings = {.size = sizeof settings, .workers = 1, .tick_rate = 20};
    const AnimstageUnitEvent died = {.size = sizeof died, .kind = ANIMSTAGE_UNIT_EVENT_DIED};
    AnimstageUnitSnapshot snapshot = {.size = sizeof snapshot};
    AnimstageAppearance appearance = {.size = sizeof appearance};
    AnimstageCue cues[8] = {{.size = sizeof cues[0]}};
    AnimstageDefinition* definition;
    AnimstageStage* stage;
    uint64_t kind, cart;
    size_t count;
    CALL(animstage_definition_from_unit_toml("cart", CART, strlen(CART), NULL, &definition));
    CALL(animstage_stage_create(&settings, &stage));
    CALL(animstage_units_add_kind(stage, definition, 1, &kind));
    CALL(animstage_units_bind(stage, kind, 5, 0, &snapshot, &cart));
    snapshot.position[0] = 1;
    CALL(animstage_units_sync(stage, 1, &cart, &snapshot, 1));
    CALL(animstage_units_post(stage, 1, &cart, &died, 1));
    CALL(animstage_units_update(stage, 1));
    CALL(animstage_units_appearance(stage, cart, &appearance));
    CALL(animstage_units_cues(stage, cues, 8, &count));
    CLOSE_TO(appearance.transform.translation[0], 1);
    REQUIRE(count > 0 && cues[0].kind == ANIMSTAGE_CUE_LIFE && cues[0].entity == 5);
    CALL(animstage_stage_destroy(stage));
    CALL(animstage_definition_destroy(definition));
    return 0;
}

int main(void) {
    AnimstageDefinition* lift;
    if (build_lift(&lift) || describe_lift(lift) || ride_lift(lift) || drive_cart()) return 1;
    CALL(animstage_definition_destroy(lift));
    return 0;
}
