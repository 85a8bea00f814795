// Actions, windows, curves, morphs, ragdolls, riders and a host's own pose operations.
#include "expect.h"

static size_t count_events(Scene scene, AnimstageEventKind kind, AnimstageEvent* last) {
    AnimstageEvent events[32] = {{sizeof events[0]}};
    size_t count, found = 0;
    OK(animstage_events(scene.stage, events, 32, &count));
    for (size_t at = 0; at < count; ++at) {
        if (events[at].kind == kind) *last = events[at], ++found;
    }
    return found;
}

static void actions_and_windows(Scene scene) {
    AnimstageStage* stage = scene.stage;
    AnimstageAction combo, leap;
    AnimstageSection third;
    AnimstageWindow hit, open[4];
    AnimstageNamed sections[3];
    AnimstageActionPlayback playback = {sizeof playback};
    AnimstageEvent event;
    AnimstageText name;
    size_t count;
    bool answer;
    OK(animstage_definition_action(scene.definition, "combo", &combo));
    OK(animstage_definition_action(scene.definition, "leap", &leap));
    OK(animstage_definition_section(scene.definition, combo, "third", &third));
    OK(animstage_definition_sections(scene.definition, combo, sections, 3, &count));
    REFUSED(animstage_definition_sections(scene.definition, 12345, sections, 3, &count), ANIMSTAGE_BAD_HANDLE, "handle");
    OK(animstage_definition_window(scene.definition, "hit", &hit));
    OK(animstage_definition_window_name(scene.definition, hit, &name));
    EXPECT(says(name, "hit") && says(sections[2].name, "third") && sections[2].handle == third);

    OK(animstage_play_action(stage, scene.instance, combo, NULL, &answer));
    OK(animstage_update(stage, 0.2));
    EXPECT(answer && count_events(scene, ANIMSTAGE_EVENT_WINDOW_BEGAN, &event) == 2 && event.window == hit);
    OK(animstage_is_window_open(stage, scene.instance, hit, &answer));
    OK(animstage_open_windows(stage, scene.instance, open, 4, &count));
    EXPECT(answer && count == 2);

    OK(animstage_set_time_scale(stage, scene.instance, 0));
    OK(animstage_update(stage, 1));
    OK(animstage_action_playback(stage, scene.instance, 0, &playback));
    EXPECT(playback.action == combo && playback.section == sections[0].handle);
    NEAR(playback.time, 0.2);
    OK(animstage_set_time_scale(stage, scene.instance, 1));

    OK(animstage_jump_to_section(stage, scene.instance, combo, third, &answer));
    OK(animstage_update(stage, 0.1));
    EXPECT(answer && count_events(scene, ANIMSTAGE_EVENT_SECTION_ENTERED, &event) == 1 && event.section == third);

    // The leap's own priority is 1, so only a zero that is marked as given lets the combo interrupt it.
    for (int given = 1; given >= 0; --given) {
        const AnimstageActionOptions options = {sizeof options, .given = given ? ANIMSTAGE_ACTION_OPTION_PRIORITY : 0};
        OK(animstage_play_action(stage, scene.instance, leap, &options, NULL));
        OK(animstage_play_action(stage, scene.instance, combo, NULL, &answer));
        EXPECT(answer == given);
    }
    OK(animstage_update(stage, 0.1));
    OK(animstage_stop_action(stage, scene.instance, leap, NULL, &answer));
    OK(animstage_update(stage, 1));
    EXPECT(answer && count_events(scene, ANIMSTAGE_EVENT_ACTION_INTERRUPTED, &event) == 1 && event.action == leap);
}

static void curves_and_morphs(Scene scene) {
    const float half = 0.5f;
    AnimstageCurve aiming;
    AnimstageWeightedClip clips[8];
    char text[2048];
    float value, heaviest = 0;
    size_t count;
    OK(animstage_definition_curve(scene.definition, "aiming", &aiming));
    OK(animstage_set_morph(scene.stage, scene.instance, 0, &half));
    run_frames(scene.stage, 1);
    OK(animstage_curve(scene.stage, scene.instance, aiming, &value));
    NEAR(value, 1);
    NEAR(pose_of(scene).morph_weights[0], 0.5);
    OK(animstage_mixed_clips(scene.stage, scene.instance, 0, clips, 8, &count));
    while (count--) heaviest = fmaxf(heaviest, clips[count].weight);
    NEAR(heaviest, 1);
    OK(animstage_describe(scene.stage, scene.instance, text, sizeof text, &count));
    EXPECT(strstr(text, "move") && count == strlen(text) + 1);
}

static void a_ragdoll_lifts_the_joints(Scene scene) {
    uint32_t joints[11];
    AnimstageJointState states[11];
    AnimstageTransform bodies[11];
    size_t count;
    OK(animstage_definition_ragdoll_joints(scene.definition, joints, 11, &count));
    OK(animstage_exact_joints(scene.stage, scene.instance, joints, states, count));
    for (size_t at = 0; at < count; ++at) {
        bodies[at] = states[at].transform;
        bodies[at].translation[1] += 2;
    }
    OK(animstage_begin_update(scene.stage, 1.0 / 60));
    REFUSED(animstage_set_ragdoll(scene.stage, scene.instance, bodies, 3), ANIMSTAGE_INVALID, "one body for each");
    OK(animstage_set_ragdoll(scene.stage, scene.instance, bodies, count));
    OK(animstage_finish_update(scene.stage));
    NEAR(pose_of(scene).joint_matrices[joints[0]].rows[1][3], bodies[0].translation[1]);
    OK(animstage_release_ragdoll(scene.stage, scene.instance, 0.1f));
    run_frames(scene.stage, 10);
    EXPECT(pose_of(scene).joint_matrices[joints[0]].rows[1][3] < 1.2);
}

static void a_rider_sits_on_its_socket(Scene scene) {
    Scene rider = scene;
    AnimstageSocket head;
    AnimstageMat3x4 socket;
    OK(animstage_definition_socket(scene.definition, "head", &head));
    OK(animstage_spawn(scene.stage, scene.kind, ORIGIN, &rider.instance));
    OK(animstage_attach_to_socket(scene.stage, rider.instance, scene.instance, head));
    run_frames(scene.stage, 1);
    OK(animstage_socket(scene.stage, scene.instance, head, &socket));
    EXPECT(pose_of(rider).rides && !pose_of(scene).rides);
    NEAR(pose_of(rider).attachment.rows[1][3], socket.rows[1][3]);
}

static void resize_joint(void* user, AnimstagePoseEditor* editor) {
    const uint32_t joint = *(const uint32_t*)user;
    AnimstageTransform local;
    float size;
    REFUSED(animstage_editor_local(editor, 1000, &local), ANIMSTAGE_INVALID, "no joint 1000");
    REFUSED(animstage_editor_input(editor, 1, ANIMSTAGE_TYPE_FLOAT, &size), ANIMSTAGE_INVALID, "no input 1");
    OK(animstage_editor_input(editor, 0, ANIMSTAGE_TYPE_FLOAT, &size));
    OK(animstage_editor_local(editor, joint, &local));
    local.scale[0] = local.scale[1] = local.scale[2] = size;
    OK(animstage_editor_set_local(editor, joint, &local));
}

static void an_operation_changes_the_pose(void) {
    const char* text = "format = 1\nmodel.file = 'robot.gltf'\nstates.stroll = { clip = 'walk' }\n"
                       "parameters.size = { type = 'float', default = 3 }\noutputs.local_transforms = true\n"
                       "constraints = [{ type = 'operation', name = 'big head', inputs = ['size'] }]";
    const AnimstageFiles files = {sizeof files, NULL, read_example};
    AnimstageDefinitionBuilder* builder;
    AnimstageDefinition* definition;
    uint32_t head;
    OK(animstage_definition_builder_read("text", text, strlen(text), &files, &builder));
    REFUSED(animstage_definition_builder_set_operation(builder, "big hat", resize_joint, &head), ANIMSTAGE_NOT_FOUND,
            "big hat");
    OK(animstage_definition_builder_set_operation(builder, "big head", resize_joint, &head));
    OK(animstage_definition_builder_build(builder, &definition));
    OK(animstage_definition_builder_destroy(builder));
    OK(animstage_definition_joint(definition, "head", &head));
    const Scene scene = scene_of(definition);
    run_frames(scene.stage, 1);
    NEAR(pose_of(scene).local_transforms[head].scale[1], 3);
    close_scene(scene);
}

int main(void) {
    const Scene scene = scene_from("examples/hero.toml");
    actions_and_windows(scene);
    curves_and_morphs(scene);
    a_ragdoll_lifts_the_joints(scene);
    a_rider_sits_on_its_socket(scene);
    close_scene(scene);
    an_operation_changes_the_pose();
    return 0;
}
