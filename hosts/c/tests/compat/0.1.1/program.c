// Written against release 0.1.1, and calls every function that it added. Every later release must pass it
// unedited.
#include <animstage.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(bool holds, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s\n", line, animstage_last_error());
    exit(1);
}

static bool is_close(double value, double wanted) { return value - wanted < 0.01 && wanted - value < 0.01; }

#define REQUIRE(condition) require((condition), __LINE__)
#define CALL(call) REQUIRE((call) == ANIMSTAGE_OK)
#define CLOSE_TO(value, wanted) REQUIRE(is_close((value), (wanted)))

static const char PUPPET[] =
    "format = 1\nmodel.file = 'puppet'\nparameters.size = { type = 'float', default = 3 }\n"
    "states = { sliding = { clip = 'slide' }, lost = {} }\n"
    "actions.dash = { clip = 'dash' }\n"
    "actions.combo.sections = [{ name = 'jab', clip = 'slide', next = false }, { name = 'hook', clip = 'slide' }]\n"
    "constraints = [{ type = 'operation', name = 'grow', inputs = ['size'] }, { type = 'ragdoll', joints = ['root'] }]\n"
    "sockets.hand = { joint = 'arm' }\n";
static const char CART[] = "format = 1\nmodel = {}\nunit.kind = 'vehicle'\n"
                           "joints = { root = {}, arm = { parent = 'root', translation = [0, 1, 0] } }\n"
                           "clips.roll.tracks = [{ joint = 'root', translation = [[0, 0, 0, 0], [1, 8, 0, 0]] }]\n"
                           "sockets.seat = { joint = 'arm' }\n";
static const char FACE[] =
    "{\"asset\":{\"version\":\"2.0\"},\"nodes\":[{\"name\":\"face\",\"mesh\":0}],"
    "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"targets\":[{\"POSITION\":0}]}]}],"
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"VEC3\","
    "\"min\":[0,0,0],\"max\":[0,0,0]}],\"bufferViews\":[{\"buffer\":0,\"byteLength\":36}],"
    "\"buffers\":[{\"byteLength\":36,\"uri\":\"data:application/octet-stream;base64,"
    "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\"}],"
    "\"extensions\":{\"VRMC_vrm\":{\"specVersion\":\"1.0\",\"expressions\":{\"preset\":{\"happy\":"
    "{\"morphTargetBinds\":[{\"node\":0,\"index\":0,\"weight\":0.5}]}}}}}}";
static const float ORIGIN[3] = {0, 0, 0};
enum { ROOT, ARM };

static bool says(AnimstageText text, const char* wanted) {
    return text.length == strlen(wanted) && memcmp(text.bytes, wanted, text.length) == 0;
}

// The host's services. No stage here has threads while they run, so the counters need no locks.
static size_t allocations;
static uint64_t open_zones, zones, nanoseconds;

static void* allocate(void* user, size_t bytes, size_t alignment) {
    char* start = malloc(sizeof start + alignment + bytes);
    char* block = start + sizeof start;
    block += (0 - (uintptr_t)block) & (alignment - 1);
    memcpy(block - sizeof start, &start, sizeof start);
    ++*(size_t*)user;
    return block;
}

static void deallocate(void* user, void* block, size_t bytes, size_t alignment) {
    char* start;
    REQUIRE(user == &allocations && bytes > 0 && (uintptr_t)block % alignment == 0);
    memcpy(&start, (char*)block - sizeof start, sizeof start);
    free(start);
}

static uint64_t begin_zone(void* user, const char* name) {
    zones += name[0] != 0;
    return ++*(uint64_t*)user;
}

static void end_zone(void* user, uint64_t zone) { REQUIRE(zone == (*(uint64_t*)user)--); }
static uint64_t now(void* user) { return *(uint64_t*)user; }
static void posed(void* user, AnimstageInstance instance) { *(uint64_t*)user += instance ? 250000 : 0; }
static uint32_t one_helper(void* user) { return user ? 1 : 0; }
static void drop_ticket(void* user, AnimstageTicket* ticket) {
    ++*(int*)user;
    CALL(animstage_ticket_drop(ticket));
}

typedef struct {
    unsigned char bytes[1 << 14];
    size_t length, read;
} Bytes;

static bool append_bytes(void* user, const void* more, size_t length) {
    Bytes* to = user;
    if (length > sizeof to->bytes - to->length) return false;
    memcpy(to->bytes + to->length, more, length);
    to->length += length;
    return true;
}

static size_t take_bytes(void* user, void* buffer, size_t capacity) {
    Bytes* from = user;
    const size_t left = from->length - from->read, length = left < capacity ? left : capacity;
    memcpy(buffer, from->bytes + from->read, length);
    from->read += length;
    return length;
}

// Two joints and a morph. `slide` moves the root 4 along x in a second, and `dash` travels 2 along z.
static AnimstageModelBuilder* puppet_model(void) {
    const char* names[] = {"root", "arm"};
    const int32_t parents[] = {-1, ROOT};
    const uint32_t skin[] = {ROOT, ARM};
    const AnimstageTransform rest[] = {{{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}}, {{0, 1, 0}, {0, 0, 0, 1}, {1, 1, 1}}};
    const AnimstageMat3x4 identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}, binds[] = {identity, identity};
    const float seconds[] = {0, 1}, aside[] = {0, 0, 0, 4, 0, 0}, ahead[] = {0, 0, 0, 0, 0, 2}, up[] = {0, 1, 0};
    const AnimstageTrack slide = {.size = sizeof slide, .times = seconds, .values = aside, .key_count = 2};
    const AnimstageTrack dash = {.size = sizeof dash, .times = seconds, .values = ahead, .key_count = 2};
    const AnimstageTrack effort = {.size = sizeof effort, .times = seconds, .values = seconds, .key_count = 2};
    const AnimstageMesh mesh = {.size = sizeof mesh, .joint = ARM, .positions = ahead, .vertex_count = 2};
    AnimstageModelBuilder* model;
    CALL(animstage_model_builder_create(&model));
    CALL(animstage_model_builder_add_joints(model, names, parents, rest, 2));
    CALL(animstage_model_builder_add_skin(model, NULL, skin, binds, 2));
    CALL(animstage_model_builder_add_mesh(model, &mesh));
    CALL(animstage_model_builder_add_morph(model, "grin", ARM, 0));
    CALL(animstage_model_builder_add_clip(model, "slide", 0, &slide, 1));
    CALL(animstage_model_builder_add_clip(model, "dash", 0, &dash, 1));
    CALL(animstage_model_builder_add_curve(model, "slide", "effort", &effort));
    CALL(animstage_model_builder_add_window(model, "dash", "flight", 0, 0.5f));
    CALL(animstage_model_builder_set_up_axis(model, up));
    CALL(animstage_model_builder_set_root_motion(model, "dash", ROOT, false));
    return model;
}

static const AnimstageModelBuilder* give_model(void* user, const char* path) { return path ? user : NULL; }

// Scales the arm by its input, and adds a quarter to the morph.
static void grow(void* user, AnimstagePoseEditor* editor) {
    AnimstageTransform local;
    AnimstageMat3x4 matrix;
    float size, weight;
    REQUIRE(user == PUPPET);
    CALL(animstage_editor_input(editor, 0, ANIMSTAGE_TYPE_FLOAT, &size));
    CALL(animstage_editor_local(editor, ARM, &local));
    local.scale[0] = local.scale[1] = local.scale[2] = size;
    CALL(animstage_editor_set_local(editor, ARM, &local));
    CALL(animstage_editor_matrix(editor, ARM, &matrix));
    CLOSE_TO(matrix.rows[1][1], size);
    CALL(animstage_editor_morph(editor, 0, &weight));
    CALL(animstage_editor_set_morph(editor, 0, weight + 0.25f));
}

static AnimstageDefinition* build(AnimstageDefinitionBuilder* builder) {
    AnimstageDefinition* definition;
    CALL(animstage_definition_builder_build(builder, &definition));
    CALL(animstage_definition_builder_destroy(builder));
    return definition;
}

static AnimstageDefinition* build_puppet(void) {
    const AnimstageOutputs outputs = {.size = sizeof outputs, .joint_matrices = true, .previous_palette = true};
    AnimstageModelBuilder* model = puppet_model();
    const AnimstageFiles files = {.size = sizeof files, .user = model, .model = give_model};
    AnimstageDefinitionBuilder* builder;
    CALL(animstage_definition_builder_read("puppet", PUPPET, strlen(PUPPET), &files, &builder));
    CALL(animstage_model_builder_destroy(model));
    CALL(animstage_definition_builder_keep(builder, &outputs));
    CALL(animstage_definition_builder_set_operation(builder, "grow", grow, (void*)PUPPET));
    return build(builder);
}

// A stage with no threads and no budget, and one instance.
typedef struct {
    const AnimstageDefinition* definition;
    AnimstageStage* stage;
    AnimstageKind kind;
    AnimstageInstance instance;
} Scene;

static const AnimstageStageSettings ALONE = {.size = sizeof ALONE, .workers = 1};

static Scene scene_of(const AnimstageDefinition* definition) {
    const AnimstageCapacity capacity = {.size = sizeof capacity, .instances = 8};
    Scene scene = {.definition = definition};
    CALL(animstage_stage_create(&ALONE, &scene.stage));
    CALL(animstage_set_budget(scene.stage, ANIMSTAGE_BUDGET_UNLIMITED, 0));
    CALL(animstage_add_kind(scene.stage, definition, &capacity, &scene.kind));
    CALL(animstage_spawn(scene.stage, scene.kind, ORIGIN, &scene.instance));
    return scene;
}

static AnimstagePose pose_of(Scene scene) {
    AnimstagePose pose = {.size = sizeof pose};
    CALL(animstage_pose(scene.stage, scene.instance, &pose));
    REQUIRE(pose.present);
    return pose;
}

static AnimstageEvent event_of(Scene scene, AnimstageEventKind kind) {
    AnimstageEvent events[16] = {{.size = sizeof events[0]}};
    size_t count, at = 0;
    CALL(animstage_events(scene.stage, events, 16, &count));
    while (at < count && events[at].kind != kind) ++at;
    REQUIRE(at < count);
    return events[at];
}

static uint64_t digest_of(const AnimstageStage* stage) {
    uint64_t digest;
    CALL(animstage_digest(stage, &digest));
    return digest;
}

static void list_the_definition(Scene scene) {
    AnimstageNamed names[2];
    AnimstageParameterInfo parameter;
    AnimstageText name;
    char text[2048];
    size_t count;
    CALL(animstage_definition_names(scene.definition, ANIMSTAGE_SORT_SOCKET, names, 2, &count));
    REQUIRE(count == 1 && says(names[0].name, "hand"));
    CALL(animstage_definition_names(scene.definition, ANIMSTAGE_SORT_ACTION, names, 2, &count));
    CALL(animstage_definition_action_name(scene.definition, names[1].handle, &name));
    REQUIRE(count == 2 && says(name, "combo"));
    CALL(animstage_definition_sections(scene.definition, names[1].handle, names, 2, &count));
    REQUIRE(count == 2 && says(names[1].name, "hook"));
    CALL(animstage_definition_parameters(scene.definition, &parameter, 1, &count));
    REQUIRE(says(parameter.name, "size") && parameter.value_type == ANIMSTAGE_TYPE_FLOAT);
    CALL(animstage_definition_to_graphviz(scene.definition, text, sizeof text, &count));
    REQUIRE(strstr(text, "digraph") && strstr(text, "sliding") && count == strlen(text) + 1);
    CALL(animstage_definition_graph_warnings(scene.definition, text, sizeof text, &count));
    REQUIRE(strstr(text, "lost") && !strstr(text, "grow"));
    CALL(animstage_describe(scene.stage, scene.instance, text, sizeof text, &count));
    REQUIRE(strstr(text, "sliding") != NULL);
}

static void play_a_combo(Scene scene) {
    const float fade = 0;
    AnimstageActionPlayback playback = {.size = sizeof playback};
    AnimstageAction combo;
    AnimstageSection jab, hook;
    bool answer;
    CALL(animstage_definition_action(scene.definition, "combo", &combo));
    CALL(animstage_definition_section(scene.definition, combo, "jab", &jab));
    CALL(animstage_definition_section(scene.definition, combo, "hook", &hook));
    CALL(animstage_play_action(scene.stage, scene.instance, combo, NULL, &answer));
    REQUIRE(answer);
    CALL(animstage_set_next_section(scene.stage, scene.instance, combo, hook, &answer));
    CALL(animstage_set_time_scale(scene.stage, scene.instance, 2));
    CALL(animstage_update(scene.stage, 0.75));
    CALL(animstage_action_playback(scene.stage, scene.instance, 0, &playback));
    REQUIRE(answer && playback.action == combo && playback.section == hook);
    CLOSE_TO(playback.time, 0.5);
    CLOSE_TO(playback.progress, 0.5);
    CLOSE_TO(playback.weight, 1);

    CALL(animstage_jump_to_section(scene.stage, scene.instance, combo, jab, &answer));
    CALL(animstage_update(scene.stage, 0.1));
    REQUIRE(answer && event_of(scene, ANIMSTAGE_EVENT_SECTION_ENTERED).section == jab);
    CALL(animstage_stop_action(scene.stage, scene.instance, combo, &fade, &answer));
    CALL(animstage_update(scene.stage, 0.1));
    REQUIRE(answer && event_of(scene, ANIMSTAGE_EVENT_ACTION_INTERRUPTED).action == combo);
}

static void warp_a_dash(Scene scene) {
    const AnimstageActionOptions options = {
        .size = sizeof options, .given = ANIMSTAGE_ACTION_OPTION_FADE_IN, .root_motion = true};
    const float ledge[] = {0, 0, 5};
    AnimstageAction dash;
    AnimstageWindow flight, open[2];
    AnimstageRootMotion motion;
    AnimstageText name;
    size_t count;
    bool is_open;
    CALL(animstage_definition_action(scene.definition, "dash", &dash));
    CALL(animstage_definition_window(scene.definition, "flight", &flight));
    CALL(animstage_definition_window_name(scene.definition, flight, &name));
    REQUIRE(says(name, "flight"));
    for (int is_cancelled = 0; is_cancelled <= 1; ++is_cancelled) {
        CALL(animstage_play_action(scene.stage, scene.instance, dash, &options, NULL));
        CALL(animstage_warp(scene.stage, scene.instance, flight, ledge, NULL));
        if (is_cancelled) CALL(animstage_cancel_warp(scene.stage, scene.instance));
        CALL(animstage_update(scene.stage, 0.25));
        CALL(animstage_root_motion(scene.stage, scene.instance, &motion));
        CLOSE_TO(motion.translation[2], is_cancelled ? 0.5 : 2.5);
        CALL(animstage_is_window_open(scene.stage, scene.instance, flight, &is_open));
        CALL(animstage_open_windows(scene.stage, scene.instance, open, 2, &count));
        REQUIRE(is_open && count == 1 && open[0] == flight);
        REQUIRE(event_of(scene, ANIMSTAGE_EVENT_WINDOW_BEGAN).window == flight);
        CALL(animstage_update(scene.stage, 1));
        REQUIRE(event_of(scene, ANIMSTAGE_EVENT_WINDOW_ENDED).window == flight);
        REQUIRE(event_of(scene, ANIMSTAGE_EVENT_ACTION_FINISHED).action == dash);
    }
}

static void read_curves_and_morphs(Scene scene) {
    const float held = 0.75f;
    AnimstageCurve effort;
    AnimstageClip slide;
    AnimstageWeightedClip clip;
    float value;
    size_t count;
    CALL(animstage_definition_curve(scene.definition, "effort", &effort));
    CALL(animstage_definition_clip(scene.definition, "slide", &slide));
    CALL(animstage_update(scene.stage, 0.5));
    CALL(animstage_curve(scene.stage, scene.instance, effort, &value));
    CLOSE_TO(value, 0.5);
    CALL(animstage_mixed_clips(scene.stage, scene.instance, 0, &clip, 1, &count));
    REQUIRE(count == 1 && clip.clip == slide && clip.weight == 1);
    CLOSE_TO(pose_of(scene).joint_matrices[ARM].rows[1][1], 3);
    CLOSE_TO(pose_of(scene).morph_weights[0], 0.25);
    CALL(animstage_set_morph(scene.stage, scene.instance, 0, &held));
    CALL(animstage_update(scene.stage, 0.1));
    CLOSE_TO(pose_of(scene).morph_weights[0], held);
}

static void drive_a_ragdoll(Scene scene) {
    const float half_turn[] = {0, 1, 0, 0};
    AnimstageJointState state;
    uint32_t joint;
    size_t count;
    CALL(animstage_definition_ragdoll_joints(scene.definition, &joint, 1, &count));
    CALL(animstage_begin_update(scene.stage, 0.5));
    CALL(animstage_exact_joints(scene.stage, scene.instance, &joint, &state, 1));
    REQUIRE(joint == ROOT);
    CLOSE_TO(state.transform.translation[0], 2);
    CLOSE_TO(state.velocity[0], 4);
    CLOSE_TO(state.angular_velocity[1], 0);
    // The body is in the world, so it lies on the other side of an instance that has turned around.
    CALL(animstage_set_rotations(scene.stage, &scene.instance, half_turn, 0, 1));
    CALL(animstage_set_ragdoll(scene.stage, scene.instance, &state.transform, 1));
    CALL(animstage_finish_update(scene.stage));
    CLOSE_TO(pose_of(scene).joint_matrices[ROOT].rows[0][3], -2);
    CALL(animstage_release_ragdoll(scene.stage, scene.instance, 0.1f));
    CALL(animstage_update(scene.stage, 0.25));
    CLOSE_TO(pose_of(scene).joint_matrices[ROOT].rows[0][3], 3);
}

static void carry_a_rider_and_a_part(Scene scene) {
    Scene rider = scene;
    AnimstageSnapshotReader* reader;
    AnimstagePart* part;
    AnimstageSocket hand;
    AnimstageMat3x4 palette[3], held[3];
    float weight, held_weight;
    uint64_t frame;
    CALL(animstage_definition_socket(scene.definition, "hand", &hand));
    CALL(animstage_spawn(scene.stage, scene.kind, ORIGIN, &rider.instance));
    CALL(animstage_attach_to_socket(scene.stage, rider.instance, scene.instance, hand));
    CALL(animstage_snapshot_reader_create(scene.stage, &reader));
    CALL(animstage_update(scene.stage, 0.5));
    REQUIRE(pose_of(rider).rides && !pose_of(scene).rides);
    CLOSE_TO(pose_of(rider).attachment.rows[0][3], 2);

    CALL(animstage_part_create(scene.definition, scene.definition, &part));
    CALL(animstage_part_pose(scene.stage, scene.instance, part, palette, 3, &weight, 1));
    CLOSE_TO(palette[ARM].rows[0][3], 2);
    CLOSE_TO(weight, 0.25);
    CALL(animstage_snapshot_latest(reader, &frame));
    CALL(animstage_update(scene.stage, 0.25));
    CALL(animstage_snapshot_part_pose(reader, scene.instance, part, held, 3, &held_weight, 1));
    REQUIRE(memcmp(palette, held, sizeof held) == 0 && weight == held_weight);
    CALL(animstage_part_destroy(part));
    CALL(animstage_snapshot_reader_destroy(reader));
}

static AnimstageMat3x4 gpu[1024];

static float x_in_gpu(uint64_t offset) {
    float x;
    memcpy(&x, (const char*)gpu + offset + 3 * sizeof x, sizeof x);
    return x;
}

static void upload_palettes(Scene scene) {
    AnimstagePaletteRange ranges[4] = {{.size = sizeof ranges[0]}};
    AnimstagePoseLayout layout = {.size = sizeof layout};
    AnimstageSnapshotReader* reader;
    size_t count, bytes, held_bytes;
    uint64_t frame;
    CALL(animstage_definition_pose_layout(scene.definition, &layout));
    REQUIRE(layout.format == ANIMSTAGE_PALETTE_MATRIX && layout.morph_weights > 0 && layout.bounds == -1);
    CALL(animstage_snapshot_reader_create(scene.stage, &reader));
    CALL(animstage_update(scene.stage, 0.5));
    CALL(animstage_snapshot_latest(reader, &frame));
    CALL(animstage_palette_bytes(scene.stage, &bytes));
    CALL(animstage_snapshot_palette_bytes(reader, &held_bytes));
    REQUIRE(bytes == held_bytes && bytes <= sizeof gpu && pose_of(scene).previous_offset >= 0);
    for (int source = 0; source < 4; ++source) {
        if (source == 0) CALL(animstage_palette_changes(scene.stage, ranges, 4, &count));
        if (source == 1) CALL(animstage_palette_ranges(scene.stage, ranges, 4, &count));
        if (source == 2) CALL(animstage_snapshot_palette_changes(reader, ranges, 4, &count));
        if (source == 3) CALL(animstage_snapshot_palette_ranges(reader, ranges, 4, &count));
        memset(gpu, 0, sizeof gpu);
        while (count--) memcpy((char*)gpu + ranges[count].offset, ranges[count].bytes, ranges[count].length);
        CLOSE_TO(x_in_gpu(pose_of(scene).offset), 2);
        CLOSE_TO(x_in_gpu(pose_of(scene).offset + layout.sockets), 2);
        CLOSE_TO(x_in_gpu(pose_of(scene).offset + layout.joint_matrices), 2);
    }
    CALL(animstage_snapshot_reader_destroy(reader));
}

static void write_into_the_hosts_memory(Scene scene) {
    CALL(animstage_update_into(scene.stage, 0.25, gpu, sizeof gpu));
    CLOSE_TO(x_in_gpu(pose_of(scene).offset), 1);
    CALL(animstage_begin_update_into(scene.stage, 0.5, gpu, sizeof gpu));
    CALL(animstage_finish_update_into(scene.stage, gpu, sizeof gpu));
    CLOSE_TO(x_in_gpu(pose_of(scene).offset), 3);
    REQUIRE(pose_of(scene).palette == NULL);
}

static void note_dropped(void* user, AnimstageText what, const AnimstageInstance* instances, size_t count) {
    if (says(what, "state \"sliding\"") && count == 1) *(AnimstageInstance*)user = instances[0];
}

static void save_and_restore(Scene scene) {
    static Bytes early, late;
    AnimstageModelBuilder* model = puppet_model();
    AnimstageDefinition* patched;
    AnimstageInstance affected = 0;
    char text[256];
    size_t count;
    CALL(animstage_update(scene.stage, 0.25));
    CALL(animstage_save(scene.stage, early.bytes, sizeof early.bytes, &early.length));
    CALL(animstage_update(scene.stage, 0.25));
    CALL(animstage_save(scene.stage, late.bytes, sizeof late.bytes, &late.length));
    const uint64_t digest = digest_of(scene.stage);
    CALL(animstage_restore(scene.stage, early.bytes, early.length));
    REQUIRE(digest_of(scene.stage) != digest);
    CALL(animstage_advance(scene.stage, 0.25));
    REQUIRE(digest_of(scene.stage) == digest);
    CALL(animstage_first_difference(late.bytes, late.length, late.bytes, late.length, text, sizeof text, &count));
    REQUIRE(count == 1);
    CALL(animstage_first_difference(early.bytes, early.length, late.bytes, late.length, text, sizeof text, &count));
    REQUIRE(count > 1);

    CALL(animstage_definition_from_model(model, &patched));
    CALL(animstage_reload(scene.stage, scene.kind, patched));
    CALL(animstage_restore_by_name(scene.stage, early.bytes, early.length, note_dropped, &affected));
    REQUIRE(affected == scene.instance);
    CALL(animstage_definition_destroy(patched));
    CALL(animstage_model_builder_destroy(model));
}

static void recall_an_instance(Scene scene) {
    static Bytes save;
    const float moved[] = {7, 0, 0};
    const uint32_t joint = ARM;
    AnimstageJointState state;
    AnimstageSocket hand;
    AnimstageMat3x4 then, again;
    float position[3];
    double seconds;
    CALL(animstage_definition_socket(scene.definition, "hand", &hand));
    CALL(animstage_set_exact_mode(scene.stage, true));
    CALL(animstage_update(scene.stage, 0.25));
    CALL(animstage_save_instance(scene.stage, scene.instance, save.bytes, sizeof save.bytes, &save.length));
    CALL(animstage_teleport(scene.stage, scene.instance, moved));
    CALL(animstage_update(scene.stage, 0.5));
    CALL(animstage_recall(scene.stage, save.bytes, save.length, scene.instance, &seconds, position));
    CLOSE_TO(seconds, 0.25);
    CLOSE_TO(position[0], 0);
    CALL(animstage_recall_socket(scene.stage, save.bytes, save.length, scene.instance, hand, &then));
    CALL(animstage_recall_joints(scene.stage, save.bytes, save.length, scene.instance, &joint, &state, 1));
    CLOSE_TO(then.rows[0][3], 1);
    CLOSE_TO(state.transform.translation[0], 1);
    CALL(animstage_restore_instance(scene.stage, scene.instance, save.bytes, save.length));
    CALL(animstage_exact_socket(scene.stage, scene.instance, hand, &again));
    REQUIRE(memcmp(&then, &again, sizeof then) == 0);
}

static void record_and_replay(Scene scene) {
    static Bytes recording;
    const AnimstageWriter writer = {.size = sizeof writer, .user = &recording, .write = append_bytes};
    const AnimstageReader reader = {.size = sizeof reader, .user = &recording, .read = take_bytes};
    AnimstageStage* replay;
    AnimstageText note;
    bool played = true, is_truncated;
    int frames = -1;
    CALL(animstage_start_recording(scene.stage, &writer, "level 3"));
    for (int frame = 0; frame < 3; ++frame) CALL(animstage_update(scene.stage, 0.1));
    CALL(animstage_stop_recording(scene.stage));
    CALL(animstage_replay_create(&ALONE, &reader, &replay));
    REQUIRE(animstage_replay_step(replay, &played) == ANIMSTAGE_NOT_FOUND);
    CALL(animstage_replay_offer(replay, scene.definition));
    for (played = true; played; ++frames) CALL(animstage_replay_step(replay, &played));
    CALL(animstage_replay_info(replay, &note, &is_truncated));
    REQUIRE(frames == 3 && says(note, "level 3") && !is_truncated && digest_of(replay) == digest_of(scene.stage));
    CALL(animstage_stage_destroy(replay));
}

static void measure_a_frame(Scene scene) {
    const AnimstageClock clock = {.size = sizeof clock, .user = &nanoseconds, .now = now, .posed = posed};
    AnimstageFrameReport report = {.size = sizeof report};
    AnimstageInstanceReport own = {.size = sizeof own};
    AnimstageJobSpan spans[64] = {{.size = sizeof spans[0]}};
    float errors[3];
    double cpu, wall, sums[2] = {0, 0};
    size_t count;
    CALL(animstage_set_cpu_and_wall_budget(scene.stage, 0.5, 0.25));
    CALL(animstage_budget(scene.stage, &cpu, &wall));
    REQUIRE(cpu == 0.5 && wall == 0.25);
    CALL(animstage_set_clock(scene.stage, &clock));
    CALL(animstage_update(scene.stage, 0.1));
    CALL(animstage_report(scene.stage, &report));
    CALL(animstage_instance_report(scene.stage, scene.instance, &own));
    CLOSE_TO(report.wall * 1000, 0.25);
    REQUIRE(report.visited > 0 && report.still == 0 && report.wake_latency == -1 && own.rate == 1 && !own.still);
    for (int is_whole = 0; is_whole <= 1; ++is_whole) {
        CALL((is_whole ? animstage_job_times : animstage_job_spans)(scene.stage, spans, 64, &count));
        while (count--) {
            REQUIRE(spans[count].job.length > 0 && spans[count].worker == 0 && spans[count].start >= 0);
            sums[is_whole] += spans[count].duration;
        }
    }
    REQUIRE(sums[0] > 0);
    CLOSE_TO(sums[1] / sums[0], 1);
    CALL(animstage_joint_errors(scene.stage, scene.instance, errors, 3, &count));
    REQUIRE(count == pose_of(scene).palette_length);
    CLOSE_TO(errors[ARM], 0);
}

static void change_the_scheduling(Scene scene) {
    int tickets = 0;
    const AnimstageExecutor executor = {
        .size = sizeof executor, .user = &tickets, .threads = one_helper, .spawn = drop_ticket};
    const AnimstageStageSettings settings = {.size = sizeof settings, .executor = &executor, .pinned = false};
    AnimstageInstance other;
    AnimstageText text;
    size_t count;
    REQUIRE(animstage_set_instruction_set(scene.stage, "abacus") == ANIMSTAGE_INVALID);
    CALL(animstage_set_instruction_set(scene.stage, "scalar"));
    CALL(animstage_instruction_set(scene.stage, &text));
    REQUIRE(says(text, "scalar"));
    CALL(animstage_spawn(scene.stage, scene.kind, ORIGIN, &other));
    CALL(animstage_set_executor(scene.stage, &settings));
    CALL(animstage_set_naive_scheduling(scene.stage, true));
    CALL(animstage_update(scene.stage, 0.5));
    CLOSE_TO(pose_of(scene).palette[ROOT].rows[0][3], 2);
    CALL(animstage_pool_warnings(scene.stage, &text, 1, &count));
    REQUIRE(tickets > 0 && count == 0);
    CALL(animstage_set_executor(scene.stage, &ALONE));
}

static AnimstageStatus find_clip(Scene scene, const char* name) {
    AnimstageDefinition* current;
    AnimstageClip clip;
    CALL(animstage_kind_definition(scene.stage, scene.kind, &current));
    const AnimstageStatus status = animstage_definition_clip(current, name, &clip);
    CALL(animstage_definition_destroy(current));
    return status;
}

static void remove_a_kind(Scene scene) {
    size_t before, after;
    bool alive;
    CALL(animstage_update(scene.stage, 0.1));
    CALL(animstage_palette_bytes(scene.stage, &before));
    CALL(animstage_shrink_to_fit(scene.stage));
    CALL(animstage_update(scene.stage, 0.1));
    CALL(animstage_palette_bytes(scene.stage, &after));
    CALL(animstage_contains(scene.stage, scene.instance, &alive));
    REQUIRE(after < before && alive);
    CALL(animstage_despawn(scene.stage, scene.instance));
    CALL(animstage_contains(scene.stage, scene.instance, &alive));
    CALL(animstage_remove_kind(scene.stage, scene.kind));
    REQUIRE(!alive && animstage_spawn(scene.stage, scene.kind, ORIGIN, &scene.instance) == ANIMSTAGE_BAD_HANDLE);
}

static void pose_a_compact_palette(void) {
    const AnimstageOutputs outputs = {.size = sizeof outputs, .bounds = true};
    AnimstageModelBuilder* model = puppet_model();
    AnimstageDefinitionBuilder* builder;
    CALL(animstage_definition_builder_from_model(model, &builder));
    CALL(animstage_model_builder_destroy(model));
    CALL(animstage_definition_builder_set_palette_format(builder, ANIMSTAGE_PALETTE_COMPACT));
    CALL(animstage_definition_builder_keep(builder, &outputs));
    AnimstageDefinition* definition = build(builder);
    const Scene scene = scene_of(definition);
    CALL(animstage_update(scene.stage, 0.1));
    const AnimstagePose pose = pose_of(scene);
    REQUIRE(!pose.palette && pose.compact_palette && pose.compact_length == 3 && sizeof *pose.compact_palette == 16);
    REQUIRE(pose.has_bounds && pose.bounds_max[2] - pose.bounds_min[2] > 1.99);
    CALL(animstage_stage_destroy(scene.stage));
    CALL(animstage_definition_destroy(definition));
}

static void read_expressions(void) {
    AnimstageModelBuilder* model;
    AnimstageDefinition* face;
    AnimstageExpressionMorph morph;
    size_t count;
    CALL(animstage_model_builder_read("face.vrm", FACE, strlen(FACE), NULL, false, &model));
    CALL(animstage_definition_from_model(model, &face));
    CALL(animstage_definition_expressions(face, &morph, 1, &count));
    REQUIRE(count == 1 && says(morph.expression, "happy") && morph.morph == 0 && morph.weight == 0.5f);
    CALL(animstage_definition_destroy(face));
    CALL(animstage_model_builder_destroy(model));
}

static void run_a_unit(const AnimstageDefinition* cart) {
    static Bytes early, late;
    const AnimstageStageSettings settings = {.size = sizeof settings, .workers = 1, .tick_rate = 10};
    const AnimstageUnitSnapshot start = {.size = sizeof start};
    AnimstagePoseLayout layout = {.size = sizeof layout};
    Scene scene = {.definition = cart};
    char text[256];
    double seconds;
    size_t count;
    CALL(animstage_stage_create(&settings, &scene.stage));
    CALL(animstage_units_add_kind(scene.stage, cart, 1, &scene.kind));
    CALL(animstage_units_bind(scene.stage, scene.kind, 7, 0, &start, &scene.instance));
    memset(gpu, 0, sizeof gpu);
    CALL(animstage_units_update_into(scene.stage, 0, gpu, sizeof gpu));
    CALL(animstage_definition_pose_layout(cart, &layout));
    // One row down from x is the socket's y.
    CLOSE_TO(x_in_gpu(pose_of(scene).offset + layout.sockets + 4 * sizeof(float)), 1);
    CALL(animstage_save(scene.stage, early.bytes, sizeof early.bytes, &early.length));
    CALL(animstage_units_advance(scene.stage, 5));
    CALL(animstage_time(scene.stage, &seconds));
    CLOSE_TO(seconds, 0.5);
    CALL(animstage_save(scene.stage, late.bytes, sizeof late.bytes, &late.length));
    CALL(animstage_units_first_difference(late.bytes, late.length, late.bytes, late.length, text, 256, &count));
    REQUIRE(count == 1);
    CALL(animstage_units_first_difference(early.bytes, early.length, late.bytes, late.length, text, 256, &count));
    REQUIRE(count > 1);
    CALL(animstage_stage_destroy(scene.stage));
}

static void write_file(const char* path, const void* bytes, size_t length) {
    FILE* file = fopen(path, "wb");
    REQUIRE(file && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
}

// The files are named after `program`, so that two builds of it can run at once.
static void bake_and_share_clips(const char* program, const AnimstageDefinition* puppet) {
    static Bytes whole, model;
    const AnimstageWriter to_whole = {.size = sizeof to_whole, .user = &whole, .write = append_bytes};
    const AnimstageWriter to_model = {.size = sizeof to_model, .user = &model, .write = append_bytes};
    AnimstageDefinitionBuilder* builder;
    AnimstageDefinition *unit, *baked;
    AnimstageClipSet* sets[2];
    char path[4096];
    snprintf(path, sizeof path, "%s.toml", program);
    write_file(path, CART, strlen(CART));
    CALL(animstage_bake_file(path, false, &to_whole));
    CALL(animstage_definition_builder_load(path, &builder));
    REQUIRE(remove(path) == 0);
    CALL(animstage_definition_from_baked_unit(whole.bytes, whole.length, &unit));
    run_a_unit(unit);
    CALL(animstage_definition_destroy(unit));

    CALL(animstage_bake_model(puppet, true, &to_model));
    CALL(animstage_definition_from_baked(model.bytes, model.length, &baked));
    CALL(animstage_clip_set_create(baked, &sets[0]));
    CALL(animstage_definition_destroy(baked));
    snprintf(path, sizeof path, "%s.animstage", program);
    write_file(path, model.bytes, model.length);
    CALL(animstage_clip_set_load(path, &sets[1]));
    REQUIRE(remove(path) == 0);

    AnimstageDefinition* cart = build(builder);
    const Scene scene = scene_of(cart);
    for (int at = 0; at < 2; ++at) {
        CALL(animstage_add_clips(scene.stage, scene.kind, sets[at]));
        CALL(find_clip(scene, "slide"));
        CALL(animstage_remove_clips(scene.stage, scene.kind, sets[at]));
        REQUIRE(find_clip(scene, "slide") == ANIMSTAGE_NOT_FOUND);
        CALL(animstage_clip_set_destroy(sets[at]));
    }
    CALL(animstage_stage_destroy(scene.stage));
    CALL(animstage_definition_destroy(cart));
}

int main(int count, char** arguments) {
    void (*const steps[])(Scene) = {
        list_the_definition, play_a_combo,     warp_a_dash,        read_curves_and_morphs,
        drive_a_ragdoll,     upload_palettes,  save_and_restore,   carry_a_rider_and_a_part,
        recall_an_instance,  measure_a_frame,  record_and_replay,  write_into_the_hosts_memory,
        remove_a_kind,       change_the_scheduling,
    };
    const AnimstageAllocator allocator = {
        .size = sizeof allocator, .user = &allocations, .allocate = allocate, .deallocate = deallocate};
    const AnimstageProfiler profiler = {
        .size = sizeof profiler, .user = &open_zones, .begin_zone = begin_zone, .end_zone = end_zone, .plot = NULL};
    REQUIRE(count == 1);
    CALL(animstage_set_allocator(&allocator));
    CALL(animstage_set_profiler(&profiler));
    AnimstageDefinition* puppet = build_puppet();
    for (size_t at = 0; at < sizeof steps / sizeof *steps; ++at) {
        const Scene scene = scene_of(puppet);
        steps[at](scene);
        CALL(animstage_stage_destroy(scene.stage));
    }
    pose_a_compact_palette();
    read_expressions();
    bake_and_share_clips(arguments[0], puppet);
    CALL(animstage_definition_destroy(puppet));
    REQUIRE(allocations > 0 && zones > 0 && open_zones == 0);
    return 0;
}
