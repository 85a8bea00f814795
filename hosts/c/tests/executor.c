// A job system that never gets round to its tickets cannot block a frame.
#include "expect.h"

enum { THREADS = 3, ROBOTS = 2000 };

typedef struct {
    AnimstageTicket* tickets[THREADS];
    size_t count;
} Queue;

static uint32_t threads(void* user) {
    (void)user;
    return THREADS;
}

static void keep(void* user, AnimstageTicket* ticket) {
    Queue* queue = user;
    EXPECT(queue->count < THREADS);
    queue->tickets[queue->count++] = ticket;
}

int main(void) {
    Queue queue = {{NULL}};
    const AnimstageExecutor executor = {sizeof executor, &queue, threads, keep};
    const AnimstageStageSettings settings = {sizeof settings, &executor};
    const AnimstageCapacity capacity = {sizeof capacity, ROBOTS};
    AnimstageFrameReport report = {sizeof report};
    Scene scene;
    OK(animstage_prepare_thread());
    OK(animstage_definition_load("examples/robot.toml", &scene.definition));
    OK(animstage_stage_create(&settings, &scene.stage));
    OK(animstage_set_budget(scene.stage, ANIMSTAGE_BUDGET_UNLIMITED, 0));
    OK(animstage_add_kind(scene.stage, scene.definition, &capacity, &scene.kind));
    for (int robot = 0; robot < ROBOTS; ++robot) OK(animstage_spawn(scene.stage, scene.kind, ORIGIN, &scene.instance));
    for (int frame = 0; frame < 4; ++frame) {
        OK(animstage_update(scene.stage, 0.01));
        OK(animstage_report(scene.stage, &report));
        EXPECT(report.evaluated == ROBOTS && report.helpers == 0);
    }
    close_scene(scene);

    EXPECT(queue.count > 0);
    OK(animstage_ticket_run(queue.tickets[0]));
    for (size_t at = 1; at < queue.count; ++at) OK(animstage_ticket_drop(queue.tickets[at]));
    return 0;
}
