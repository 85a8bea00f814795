// A simulation's snapshots and events in, appearances and cues out.
#include "expect.h"

static const char TANK[] =
    "format = 1\nmodel = {}\n"
    "joints = { hull = {}, turret = { parent = 'hull' }, wheel = { parent = 'hull' } }\n"
    "[unit]\nkind = 'vehicle'\nturrets.main = { joint = 'turret', rate_degrees = 90 }\n"
    "wheels = [{ joint = 'wheel', radius = 0.5 }]\ntracks = [{ offset = 1.0, length = 8.0 }]\n";

static AnimstageInstance bind(AnimstageStage* stage, const AnimstageDefinition* definition, AnimstageKind* kind) {
    const AnimstageUnitSnapshot start = {sizeof start, .aim = {1, 0, 0}};
    AnimstageInstance unit;
    OK(animstage_units_add_kind(stage, definition, 4, kind));
    OK(animstage_units_bind(stage, *kind, 77, 0, &start, &unit));
    return unit;
}

int main(void) {
    const AnimstageStageSettings settings = {sizeof settings, .workers = 1, .tick_rate = 10};
    const AnimstageUnitSnapshot moved[] = {{sizeof moved[0], {0, 0, 0.2f}}, {sizeof moved[0], {0, 0, 2}, .aim = {1, 0, 0}}};
    const AnimstageUnitEvent events[] = {{sizeof events[0], ANIMSTAGE_UNIT_EVENT_FIRED},
                                         {sizeof events[0], ANIMSTAGE_UNIT_EVENT_DAMAGED, .damage = 0.5f}};
    AnimstageStage* stage;
    AnimstageDefinition *sentry, *tank, *robot;
    AnimstageKind sentries, tanks;
    AnimstageAppearance appearances[2] = {{sizeof appearances[0]}};
    AnimstageCue cues[8] = {{sizeof cues[0]}};
    AnimstageEventName muzzle;
    AnimstageText name;
    AnimstageMat3x4 hand;
    uint32_t meshes[8];
    double rolled;
    float number;
    size_t count;
    OK(animstage_stage_create(&settings, &stage));
    OK(animstage_definition_load_unit("examples/sentry.toml", &sentry));
    OK(animstage_definition_from_unit_toml("tank", TANK, strlen(TANK), NULL, &tank));
    OK(animstage_definition_load("examples/robot.toml", &robot));
    const AnimstageInstance units[] = {bind(stage, sentry, &sentries), bind(stage, tank, &tanks)};
    REFUSED(animstage_update(stage, 0.1), ANIMSTAGE_INVALID, "animstage_units_update");
    REFUSED(animstage_reload(stage, sentries, robot), ANIMSTAGE_INVALID, "unit");
    REFUSED(animstage_units_set_module(stage, units[0], 5), ANIMSTAGE_INVALID, "module");
    OK(animstage_reload(stage, sentries, sentry));

    OK(animstage_units_sync(stage, 1, units, moved, 2));
    OK(animstage_units_post(stage, 1, units, events, 2));
    OK(animstage_units_update(stage, 0.5));
    OK(animstage_units_appearances(stage, appearances, 2, &count));
    EXPECT(count == 2 && appearances[0].unit == units[0] && appearances[0].entity == 77);
    NEAR(appearances[0].transform.translation[2], 0.1);
    OK(animstage_units_meshes(stage, units[0], meshes, 8, &count));
    EXPECT(count == 8 && meshes[7] == 7);
    OK(animstage_units_wheel_angles(stage, units[1], &rolled, 1, &count));
    NEAR(rolled, 2);
    OK(animstage_units_track_offsets(stage, units[1], &number, 1, &count));
    NEAR(number, 0.125);
    OK(animstage_units_turret_angles(stage, units[1], &number, 1, &count));
    EXPECT(count == 1 && number > 0);

    OK(animstage_units_update(stage, 1));
    OK(animstage_units_appearance(stage, units[1], &appearances[0]));
    NEAR(appearances[0].damage, 0.5);
    OK(animstage_units_cues(stage, cues, 8, &count));
    OK(animstage_definition_cue(sentry, "muzzle", &muzzle));
    OK(animstage_units_cue_name(stage, cues[0].name, &name));
    EXPECT(cues[0].kind == ANIMSTAGE_CUE_MUZZLE && cues[0].name == muzzle && cues[0].tick == 1 && says(name, "muzzle"));
    OK(animstage_units_socket(stage, cues[0].unit, cues[0].socket, &hand));
    EXPECT(hand.rows[0][3] < 0 && hand.rows[1][3] > 0.5);

    const AnimstageUnitEvent mixed[] = {{sizeof mixed[0], 99}, {sizeof mixed[0], ANIMSTAGE_UNIT_EVENT_DIED}};
    EXPECT(animstage_units_post(stage, 2, units, mixed, 2) == ANIMSTAGE_INVALID);
    OK(animstage_units_update(stage, 2));
    OK(animstage_units_cues(stage, cues, 8, &count));
    EXPECT(count > 0 && cues[0].unit == units[1]);

    OK(animstage_despawn(stage, units[0]));
    EXPECT(animstage_units_sync(stage, 2, units, moved, 2) == ANIMSTAGE_BAD_HANDLE);
    OK(animstage_stage_destroy(stage));
    OK(animstage_definition_destroy(sentry));
    OK(animstage_definition_destroy(tank));
    OK(animstage_definition_destroy(robot));
    return 0;
}
