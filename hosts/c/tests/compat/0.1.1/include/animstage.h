#ifndef ANIMSTAGE_H
#define ANIMSTAGE_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
typedef struct AnimstageClipSet AnimstageClipSet;
typedef struct AnimstageDefinition AnimstageDefinition;
typedef struct AnimstageDefinitionBuilder AnimstageDefinitionBuilder;
typedef struct AnimstageModelBuilder AnimstageModelBuilder;
typedef struct AnimstagePart AnimstagePart;
typedef struct AnimstagePoseEditor AnimstagePoseEditor;
typedef struct AnimstageSender AnimstageSender;
typedef struct AnimstageSnapshotReader AnimstageSnapshotReader;
typedef struct AnimstageStage AnimstageStage;
typedef struct AnimstageTicket AnimstageTicket;
typedef uint32_t AnimstageStatus;
typedef uint64_t AnimstageInstance;
typedef uint64_t AnimstageAction;
typedef uint64_t AnimstageLayer;
typedef uint64_t AnimstageSection;
typedef uint32_t AnimstageActionOptionFlags;
typedef uint32_t AnimstageEasing;
typedef struct AnimstageActionOptions {
    size_t size;
    AnimstageLayer layer;
    AnimstageSection section;
    AnimstageActionOptionFlags given;
    float fade_in;
    float fade_out;
    AnimstageEasing easing;
    float speed;
    int32_t priority;
    bool root_motion;
    bool looping;
} AnimstageActionOptions;
typedef struct AnimstageActionPlayback {
    size_t size;
    AnimstageAction action;
    AnimstageSection section;
    float time;
    float progress;
    float weight;
} AnimstageActionPlayback;
typedef struct AnimstageAllocator {
    size_t size;
    void *user;
    void *(*allocate)(void *user, size_t bytes, size_t alignment);
    void (*deallocate)(void *user, void *block, size_t bytes, size_t alignment);
} AnimstageAllocator;
typedef struct AnimstageTransform {
    float translation[3];
    float rotation[4];
    float scale[3];
} AnimstageTransform;
typedef struct AnimstageAppearance {
    size_t size;
    AnimstageInstance unit;
    uint64_t entity;
    struct AnimstageTransform transform;
    float opacity;
    float damage;
    float build_progress;
    float build_blend;
    float growth;
    float pulse;
} AnimstageAppearance;
typedef uint64_t AnimstageSocket;
typedef struct AnimstageMat3x4 {
    float rows[3][4];
} AnimstageMat3x4;
typedef uint64_t AnimstageEventName;
typedef uint32_t AnimstageCueKind;
typedef struct AnimstageCue {
    size_t size;
    AnimstageInstance unit;
    uint64_t entity;
    AnimstageEventName name;
    AnimstageSocket socket;
    double tick;
    AnimstageCueKind kind;
} AnimstageCue;
typedef struct AnimstageText {
    const char *bytes;
    size_t length;
} AnimstageText;
typedef struct AnimstageWriter {
    size_t size;
    void *user;
    bool (*write)(void *user, const void *bytes, size_t length);
} AnimstageWriter;
typedef uint32_t AnimstageBudget;
typedef struct AnimstageClock {
    size_t size;
    void *user;
    uint64_t (*now)(void *user);
    void (*posed)(void *user, AnimstageInstance instance);
} AnimstageClock;
typedef uint64_t AnimstageClip;
typedef uint64_t AnimstageBlend;
typedef uint64_t AnimstageState;
typedef struct AnimstagePlay {
    size_t size;
    AnimstageClip clip;
    AnimstageBlend blend;
    AnimstageState state;
    AnimstageLayer layer;
    float speed;
    float age;
    float fade;
    bool inertialize;
    bool once;
} AnimstagePlay;
typedef struct AnimstagePlayback {
    size_t size;
    AnimstageState state;
    AnimstageClip clip;
    AnimstageBlend blend;
    float time;
    float progress;
    bool finished;
    bool fading;
} AnimstagePlayback;
typedef struct AnimstageRootMotion {
    float translation[3];
    float yaw;
} AnimstageRootMotion;
typedef uint64_t AnimstageWindow;
typedef struct AnimstageWeightedClip {
    AnimstageClip clip;
    float weight;
} AnimstageWeightedClip;
typedef uint64_t AnimstageCurve;
typedef struct AnimstageFiles {
    size_t size;
    void *user;
    bool (*read)(void *user, const char *path, const void **bytes, size_t *length);
    const struct AnimstageModelBuilder *(*model)(void *user, const char *path);
} AnimstageFiles;
typedef struct AnimstageOutputs {
    size_t size;
    bool joint_matrices;
    bool local_transforms;
    bool previous_palette;
    bool bounds;
} AnimstageOutputs;
typedef uint32_t AnimstagePaletteFormat;
typedef uint32_t AnimstageEventKind;
typedef struct AnimstageEvent {
    size_t size;
    AnimstageInstance instance;
    AnimstageEventKind kind;
    float weight;
    double time;
    AnimstageEventName name;
    AnimstageClip clip;
    AnimstageState state;
    AnimstageLayer layer;
    AnimstageWindow window;
    AnimstageAction action;
    AnimstageSection section;
    uint64_t id;
} AnimstageEvent;
typedef uint64_t AnimstageKind;
typedef struct AnimstageCapacity {
    size_t size;
    size_t instances;
    size_t poses;
    size_t interpolated;
    size_t events;
} AnimstageCapacity;
typedef uint32_t AnimstageTiers;
typedef struct AnimstageMesh {
    size_t size;
    const char *name;
    uint32_t joint;
    uint32_t skin;
    const float *positions;
    const uint16_t *skin_joints;
    const float *skin_weights;
    size_t vertex_count;
} AnimstageMesh;
typedef uint32_t AnimstageChannel;
typedef uint32_t AnimstageInterpolation;
typedef struct AnimstageTrack {
    size_t size;
    uint32_t target;
    AnimstageChannel channel;
    AnimstageInterpolation interpolation;
    const float *times;
    const float *values;
    size_t key_count;
} AnimstageTrack;
typedef struct AnimstageModelInfo {
    size_t size;
    size_t palette_length;
    size_t joint_count;
    size_t morph_count;
    size_t clip_count;
    size_t skin_count;
    size_t mesh_count;
    size_t clip_bytes;
    float radius;
} AnimstageModelInfo;
typedef struct AnimstageJointInfo {
    size_t size;
    struct AnimstageText name;
    int32_t parent;
    struct AnimstageTransform rest;
} AnimstageJointInfo;
typedef struct AnimstageMorphInfo {
    size_t size;
    struct AnimstageText name;
    uint32_t joint;
    float rest;
} AnimstageMorphInfo;
typedef struct AnimstageClipInfo {
    size_t size;
    struct AnimstageText name;
    AnimstageClip clip;
    float duration;
} AnimstageClipInfo;
typedef struct AnimstageSkinInfo {
    size_t size;
    struct AnimstageText name;
    size_t palette_start;
    size_t joint_count;
} AnimstageSkinInfo;
typedef struct AnimstageMeshInfo {
    size_t size;
    struct AnimstageText name;
    size_t palette_start;
    uint32_t joint;
    int32_t skin;
} AnimstageMeshInfo;
typedef struct AnimstageExpressionMorph {
    struct AnimstageText expression;
    uint32_t morph;
    float weight;
} AnimstageExpressionMorph;
typedef uint32_t AnimstageSort;
typedef struct AnimstageNamed {
    struct AnimstageText name;
    uint64_t handle;
} AnimstageNamed;
typedef void (*AnimstageOperationCallback)(void *user, struct AnimstagePoseEditor *editor);
typedef uint32_t AnimstageType;
typedef struct AnimstagePoseLayout {
    size_t size;
    AnimstagePaletteFormat format;
    int32_t sockets;
    int32_t joint_matrices;
    int32_t morph_weights;
    int32_t bounds;
} AnimstagePoseLayout;
typedef struct AnimstagePaletteRange {
    size_t size;
    size_t offset;
    size_t length;
    const void *bytes;
} AnimstagePaletteRange;
typedef uint64_t AnimstageParameter;
typedef struct AnimstageParameterInfo {
    struct AnimstageText name;
    AnimstageType value_type;
} AnimstageParameterInfo;
typedef struct AnimstageJointState {
    struct AnimstageTransform transform;
    float velocity[3];
    float angular_velocity[3];
} AnimstageJointState;
typedef struct AnimstageCompactTransform {
    uint32_t words[4];
} AnimstageCompactTransform;
typedef struct AnimstagePose {
    size_t size;
    AnimstageInstance instance;
    const struct AnimstageMat3x4 *palette;
    const struct AnimstageMat3x4 *previous_palette;
    size_t palette_length;
    const float *morph_weights;
    size_t morph_count;
    const struct AnimstageMat3x4 *joint_matrices;
    const struct AnimstageTransform *local_transforms;
    size_t joint_count;
    float age;
    int32_t shared;
    bool present;
    bool changed;
    uint64_t offset;
    int64_t previous_offset;
    const struct AnimstageCompactTransform *compact_palette;
    size_t compact_length;
    float bounds_min[3];
    float bounds_max[3];
    struct AnimstageMat3x4 attachment;
    bool has_bounds;
    bool rides;
} AnimstagePose;
typedef uint32_t AnimstageLayout;
typedef struct AnimstageProfiler {
    size_t size;
    void *user;
    uint64_t (*begin_zone)(void *user, const char *name);
    void (*end_zone)(void *user, uint64_t zone);
    void (*plot)(void *user, const char *name, double value);
} AnimstageProfiler;
typedef struct AnimstageExecutor {
    size_t size;
    void *user;
    uint32_t (*threads)(void *user);
    void (*spawn)(void *user, struct AnimstageTicket *ticket);
} AnimstageExecutor;
typedef struct AnimstageStageSettings {
    size_t size;
    const struct AnimstageExecutor *executor;
    uint32_t workers;
    float tick_rate;
    bool pinned;
} AnimstageStageSettings;
typedef struct AnimstageReader {
    size_t size;
    void *user;
    size_t (*read)(void *user, void *buffer, size_t capacity);
} AnimstageReader;
typedef uint32_t AnimstageOverrun;
typedef struct AnimstageFrameReport {
    size_t size;
    uint64_t frame;
    double cpu;
    double wall;
    double predicted;
    uint64_t joints_evaluated;
    size_t arena_bytes;
    uint32_t registered;
    uint32_t visible;
    uint32_t evaluated;
    uint32_t interpolated;
    uint32_t shared;
    uint32_t demoted;
    uint32_t put_off;
    uint32_t frozen;
    uint32_t tiers[8];
    uint32_t refused;
    uint32_t helpers;
    uint32_t steals;
    AnimstageOverrun overrun;
    bool grew;
    double wake_latency;
    uint32_t visited;
    uint32_t still;
} AnimstageFrameReport;
typedef uint32_t AnimstageDemotion;
typedef struct AnimstageInstanceReport {
    size_t size;
    double cost;
    double last_cost;
    float significance;
    uint32_t tier;
    AnimstageDemotion demotion;
    bool visible;
    double rate;
    bool still;
} AnimstageInstanceReport;
typedef struct AnimstageJobSpan {
    size_t size;
    struct AnimstageText job;
    double start;
    double duration;
    uint32_t worker;
} AnimstageJobSpan;
typedef void (*AnimstageDroppedCallback)(void *user,
                                         struct AnimstageText what,
                                         const AnimstageInstance *instances,
                                         size_t count);
typedef struct AnimstageUnitSnapshot {
    size_t size;
    float position[3];
    float heading;
    float velocity[3];
    float aim[3];
    float build_progress;
    uint8_t growth_stage;
} AnimstageUnitSnapshot;
typedef uint32_t AnimstageUnitEventKind;
typedef struct AnimstageUnitEvent {
    size_t size;
    AnimstageUnitEventKind kind;
    uint32_t weapon;
    AnimstageState state;
    float damage;
    uint8_t growth_stage;
} AnimstageUnitEvent;
typedef uint32_t AnimstageProjection;
typedef struct AnimstageView {
    size_t size;
    AnimstageProjection projection;
    float eye[3];
    float forward[3];
    float up[3];
    float fov_y;
    float height;
    float aspect;
    float view_projection[16];
    float far_distance;
    float margin;
    float weight;
    float ground;
} AnimstageView;
#define ANIMSTAGE_EASING_LINEAR 0
#define ANIMSTAGE_EASING_IN 1
#define ANIMSTAGE_EASING_OUT 2
#define ANIMSTAGE_EASING_IN_OUT 3
#define ANIMSTAGE_ACTION_OPTION_FADE_IN 1
#define ANIMSTAGE_ACTION_OPTION_FADE_OUT 2
#define ANIMSTAGE_ACTION_OPTION_EASING 4
#define ANIMSTAGE_ACTION_OPTION_SPEED 8
#define ANIMSTAGE_ACTION_OPTION_PRIORITY 16
#define ANIMSTAGE_ACTION_OPTION_ROOT_MOTION 32
#define ANIMSTAGE_ACTION_OPTION_LOOPING 64
#define ANIMSTAGE_CUE_MUZZLE 0
#define ANIMSTAGE_CUE_SOUND 1
#define ANIMSTAGE_CUE_CLIP 2
#define ANIMSTAGE_CUE_LIFE 3
#define ANIMSTAGE_CUE_DONE 4
#define ANIMSTAGE_BUDGET_UNLIMITED 0
#define ANIMSTAGE_BUDGET_CPU 1
#define ANIMSTAGE_BUDGET_WALL 2
#define ANIMSTAGE_EVENT_CLIP 0
#define ANIMSTAGE_EVENT_ENTERED 1
#define ANIMSTAGE_EVENT_EXITED 2
#define ANIMSTAGE_EVENT_FINISHED 3
#define ANIMSTAGE_EVENT_WINDOW_BEGAN 4
#define ANIMSTAGE_EVENT_WINDOW_ENDED 5
#define ANIMSTAGE_EVENT_SECTION_ENTERED 6
#define ANIMSTAGE_EVENT_ACTION_FINISHED 7
#define ANIMSTAGE_EVENT_ACTION_INTERRUPTED 8
#define ANIMSTAGE_TIERS_ACTION 0
#define ANIMSTAGE_TIERS_RTS 1
#define ANIMSTAGE_TIERS_OFF 2
#define ANIMSTAGE_CHANNEL_TRANSLATION 0
#define ANIMSTAGE_CHANNEL_ROTATION 1
#define ANIMSTAGE_CHANNEL_SCALE 2
#define ANIMSTAGE_CHANNEL_MORPH 3
#define ANIMSTAGE_INTERPOLATION_LINEAR 0
#define ANIMSTAGE_INTERPOLATION_STEP 1
#define ANIMSTAGE_INTERPOLATION_CUBIC 2
#define ANIMSTAGE_SORT_BLEND 0
#define ANIMSTAGE_SORT_LAYER 1
#define ANIMSTAGE_SORT_STATE 2
#define ANIMSTAGE_SORT_SOCKET 3
#define ANIMSTAGE_SORT_ACTION 4
#define ANIMSTAGE_PALETTE_MATRIX 0
#define ANIMSTAGE_PALETTE_COMPACT 1
#define ANIMSTAGE_TYPE_FLOAT 0
#define ANIMSTAGE_TYPE_INT 1
#define ANIMSTAGE_TYPE_BOOL 2
#define ANIMSTAGE_TYPE_TRIGGER 3
#define ANIMSTAGE_TYPE_VECTOR 4
#define ANIMSTAGE_TYPE_TRANSFORM 5
#define ANIMSTAGE_LAYOUT_3X4 0
#define ANIMSTAGE_LAYOUT_4X4 1
#define ANIMSTAGE_OVERRUN_NONE 0
#define ANIMSTAGE_OVERRUN_REQUIRED 1
#define ANIMSTAGE_OVERRUN_OTHER 2
#define ANIMSTAGE_DEMOTION_NONE 0
#define ANIMSTAGE_DEMOTION_HALF_RATE 1
#define ANIMSTAGE_DEMOTION_QUARTER_RATE 2
#define ANIMSTAGE_DEMOTION_FROZEN 3
#define ANIMSTAGE_DEMOTION_PUT_OFF 4
#define ANIMSTAGE_OK 0
#define ANIMSTAGE_NULL_POINTER 1
#define ANIMSTAGE_INVALID 2
#define ANIMSTAGE_BAD_HANDLE 3
#define ANIMSTAGE_SHORT_BUFFER 4
#define ANIMSTAGE_NOT_FOUND 5
#define ANIMSTAGE_AMBIGUOUS 6
#define ANIMSTAGE_IO 7
#define ANIMSTAGE_MALFORMED 8
#define ANIMSTAGE_LIMIT 9
#define ANIMSTAGE_NO_POSE 10
#define ANIMSTAGE_PANIC 11
#define ANIMSTAGE_UNIT_EVENT_FIRED 0
#define ANIMSTAGE_UNIT_EVENT_DIED 1
#define ANIMSTAGE_UNIT_EVENT_DAMAGED 2
#define ANIMSTAGE_UNIT_EVENT_STARTED 3
#define ANIMSTAGE_UNIT_EVENT_STOPPED 4
#define ANIMSTAGE_UNIT_EVENT_GREW 5
#define ANIMSTAGE_PROJECTION_PERSPECTIVE 0
#define ANIMSTAGE_PROJECTION_ORTHOGRAPHIC 1
#define ANIMSTAGE_PROJECTION_MATRIX 2
#ifdef __cplusplus
extern "C" {
#endif // __cplusplus
AnimstageStatus animstage_play_action(struct AnimstageStage *stage,
                                      AnimstageInstance instance,
                                      AnimstageAction action,
                                      const struct AnimstageActionOptions *options,
                                      bool *started);
AnimstageStatus animstage_stop_action(struct AnimstageStage *stage,
                                      AnimstageInstance instance,
                                      AnimstageAction action,
                                      const float *fade,
                                      bool *was_running);
AnimstageStatus animstage_jump_to_section(struct AnimstageStage *stage,
                                          AnimstageInstance instance,
                                          AnimstageAction action,
                                          AnimstageSection section,
                                          bool *was_running);
AnimstageStatus animstage_set_next_section(struct AnimstageStage *stage,
                                           AnimstageInstance instance,
                                           AnimstageAction action,
                                           AnimstageSection section,
                                           bool *was_running);
AnimstageStatus animstage_action_playback(const struct AnimstageStage *stage,
                                          AnimstageInstance instance,
                                          AnimstageLayer layer,
                                          struct AnimstageActionPlayback *playback);
AnimstageStatus animstage_set_allocator(const struct AnimstageAllocator *allocator);
AnimstageStatus animstage_units_appearance(const struct AnimstageStage *stage,
                                           AnimstageInstance unit,
                                           struct AnimstageAppearance *appearance);
AnimstageStatus animstage_units_appearances(const struct AnimstageStage *stage,
                                            struct AnimstageAppearance *buffer,
                                            size_t capacity,
                                            size_t *count);
AnimstageStatus animstage_units_meshes(const struct AnimstageStage *stage,
                                       AnimstageInstance unit,
                                       uint32_t *buffer,
                                       size_t capacity,
                                       size_t *count);
AnimstageStatus animstage_units_wheel_angles(const struct AnimstageStage *stage,
                                             AnimstageInstance unit,
                                             double *buffer,
                                             size_t capacity,
                                             size_t *count);
AnimstageStatus animstage_units_track_offsets(const struct AnimstageStage *stage,
                                              AnimstageInstance unit,
                                              float *buffer,
                                              size_t capacity,
                                              size_t *count);
AnimstageStatus animstage_units_turret_angles(const struct AnimstageStage *stage,
                                              AnimstageInstance unit,
                                              float *buffer,
                                              size_t capacity,
                                              size_t *count);
AnimstageStatus animstage_units_socket(struct AnimstageStage *stage,
                                       AnimstageInstance unit,
                                       AnimstageSocket socket,
                                       struct AnimstageMat3x4 *matrix);
AnimstageStatus animstage_units_cues(const struct AnimstageStage *stage,
                                     struct AnimstageCue *buffer,
                                     size_t capacity,
                                     size_t *count);
AnimstageStatus animstage_units_cue_name(const struct AnimstageStage *stage,
                                         AnimstageEventName cue,
                                         struct AnimstageText *name);
AnimstageStatus animstage_bake_file(const char *path,
                                    bool without_meshes,
                                    const struct AnimstageWriter *writer);
AnimstageStatus animstage_bake_model(const struct AnimstageDefinition *definition,
                                     bool without_meshes,
                                     const struct AnimstageWriter *writer);
AnimstageStatus animstage_set_budget(struct AnimstageStage *stage,
                                     AnimstageBudget budget,
                                     double seconds);
AnimstageStatus animstage_set_cpu_and_wall_budget(struct AnimstageStage *stage,
                                                  double cpu_seconds,
                                                  double wall_seconds);
AnimstageStatus animstage_budget(const struct AnimstageStage *stage,
                                 double *cpu_seconds,
                                 double *wall_seconds);
AnimstageStatus animstage_set_clock(struct AnimstageStage *stage,
                                    const struct AnimstageClock *clock);
AnimstageStatus animstage_play(struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               const struct AnimstagePlay *play);
AnimstageStatus animstage_set_speed(struct AnimstageStage *stage,
                                    AnimstageInstance instance,
                                    float speed);
AnimstageStatus animstage_jump(struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               AnimstageLayer layer,
                               float seconds);
AnimstageStatus animstage_scrub(struct AnimstageStage *stage,
                                AnimstageInstance instance,
                                AnimstageLayer layer,
                                float seconds);
AnimstageStatus animstage_playback(const struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   AnimstageLayer layer,
                                   struct AnimstagePlayback *playback);
AnimstageStatus animstage_root_motion(const struct AnimstageStage *stage,
                                      AnimstageInstance instance,
                                      struct AnimstageRootMotion *motion);
AnimstageStatus animstage_set_time_scale(struct AnimstageStage *stage,
                                         AnimstageInstance instance,
                                         float scale);
AnimstageStatus animstage_warp(struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               AnimstageWindow window,
                               const float *position,
                               const float *rotation);
AnimstageStatus animstage_cancel_warp(struct AnimstageStage *stage, AnimstageInstance instance);
AnimstageStatus animstage_mixed_clips(const struct AnimstageStage *stage,
                                      AnimstageInstance instance,
                                      AnimstageLayer layer,
                                      struct AnimstageWeightedClip *buffer,
                                      size_t capacity,
                                      size_t *count);
AnimstageStatus animstage_open_windows(const struct AnimstageStage *stage,
                                       AnimstageInstance instance,
                                       AnimstageWindow *buffer,
                                       size_t capacity,
                                       size_t *count);
AnimstageStatus animstage_is_window_open(const struct AnimstageStage *stage,
                                         AnimstageInstance instance,
                                         AnimstageWindow window,
                                         bool *open);
AnimstageStatus animstage_curve(const struct AnimstageStage *stage,
                                AnimstageInstance instance,
                                AnimstageCurve curve,
                                float *value);
AnimstageStatus animstage_describe(const struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   char *buffer,
                                   size_t capacity,
                                   size_t *count);
AnimstageStatus animstage_set_morph(struct AnimstageStage *stage,
                                    AnimstageInstance instance,
                                    uint32_t morph,
                                    const float *weight);
AnimstageStatus animstage_definition_load(const char *path,
                                          struct AnimstageDefinition **definition);
AnimstageStatus animstage_definition_from_toml(const char *name,
                                               const void *bytes,
                                               size_t length,
                                               const struct AnimstageFiles *files,
                                               struct AnimstageDefinition **definition);
AnimstageStatus animstage_definition_from_model(const struct AnimstageModelBuilder *builder,
                                                struct AnimstageDefinition **definition);
AnimstageStatus animstage_definition_load_unit(const char *path,
                                               struct AnimstageDefinition **definition);
AnimstageStatus animstage_definition_from_unit_toml(const char *name,
                                                    const void *bytes,
                                                    size_t length,
                                                    const struct AnimstageFiles *files,
                                                    struct AnimstageDefinition **definition);
AnimstageStatus animstage_definition_destroy(struct AnimstageDefinition *definition);
AnimstageStatus animstage_definition_from_baked(const void *bytes,
                                                size_t length,
                                                struct AnimstageDefinition **definition);
AnimstageStatus animstage_definition_from_baked_unit(const void *bytes,
                                                     size_t length,
                                                     struct AnimstageDefinition **definition);
AnimstageStatus animstage_definition_builder_load(const char *path,
                                                  struct AnimstageDefinitionBuilder **builder);
AnimstageStatus animstage_definition_builder_read(const char *name,
                                                  const void *bytes,
                                                  size_t length,
                                                  const struct AnimstageFiles *files,
                                                  struct AnimstageDefinitionBuilder **builder);
AnimstageStatus animstage_definition_builder_from_model(const struct AnimstageModelBuilder *model,
                                                        struct AnimstageDefinitionBuilder **builder);
AnimstageStatus animstage_definition_builder_destroy(struct AnimstageDefinitionBuilder *builder);
AnimstageStatus animstage_definition_builder_keep(struct AnimstageDefinitionBuilder *builder,
                                                  const struct AnimstageOutputs *outputs);
AnimstageStatus animstage_definition_builder_set_palette_format(struct AnimstageDefinitionBuilder *builder,
                                                                AnimstagePaletteFormat format);
AnimstageStatus animstage_definition_builder_build(const struct AnimstageDefinitionBuilder *builder,
                                                   struct AnimstageDefinition **definition);
AnimstageStatus animstage_events(const struct AnimstageStage *stage,
                                 struct AnimstageEvent *buffer,
                                 size_t capacity,
                                 size_t *count);
AnimstageStatus animstage_ticket_run(struct AnimstageTicket *ticket);
AnimstageStatus animstage_ticket_drop(struct AnimstageTicket *ticket);
AnimstageStatus animstage_prepare_thread(void);
AnimstageStatus animstage_update(struct AnimstageStage *stage, double step);
AnimstageStatus animstage_update_into(struct AnimstageStage *stage,
                                      double step,
                                      void *target,
                                      size_t target_bytes);
AnimstageStatus animstage_begin_update(struct AnimstageStage *stage, double step);
AnimstageStatus animstage_begin_update_into(struct AnimstageStage *stage,
                                            double step,
                                            void *target,
                                            size_t target_bytes);
AnimstageStatus animstage_finish_update(struct AnimstageStage *stage);
AnimstageStatus animstage_finish_update_into(struct AnimstageStage *stage,
                                             void *target,
                                             size_t target_bytes);
AnimstageStatus animstage_advance(struct AnimstageStage *stage, double step);
AnimstageStatus animstage_time(const struct AnimstageStage *stage, double *seconds);
AnimstageStatus animstage_spawn(struct AnimstageStage *stage,
                                AnimstageKind kind,
                                const float *position,
                                AnimstageInstance *instance);
AnimstageStatus animstage_despawn(struct AnimstageStage *stage, AnimstageInstance instance);
AnimstageStatus animstage_attach(struct AnimstageStage *stage,
                                 AnimstageInstance child,
                                 AnimstageInstance parent);
AnimstageStatus animstage_kind(const struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               AnimstageKind *kind);
AnimstageStatus animstage_instance_index(AnimstageInstance instance, uint32_t *index);
AnimstageStatus animstage_attach_to_socket(struct AnimstageStage *stage,
                                           AnimstageInstance child,
                                           AnimstageInstance parent,
                                           AnimstageSocket socket);
AnimstageStatus animstage_contains(const struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   bool *alive);
AnimstageStatus animstage_add_kind(struct AnimstageStage *stage,
                                   const struct AnimstageDefinition *definition,
                                   const struct AnimstageCapacity *capacity,
                                   AnimstageKind *kind);
AnimstageStatus animstage_reserve(struct AnimstageStage *stage,
                                  AnimstageKind kind,
                                  const struct AnimstageCapacity *capacity);
AnimstageStatus animstage_reload(struct AnimstageStage *stage,
                                 AnimstageKind kind,
                                 const struct AnimstageDefinition *definition);
AnimstageStatus animstage_set_tiers(struct AnimstageStage *stage,
                                    AnimstageKind kind,
                                    AnimstageTiers tiers);
AnimstageStatus animstage_remove_kind(struct AnimstageStage *stage, AnimstageKind kind);
AnimstageStatus animstage_shrink_to_fit(struct AnimstageStage *stage);
AnimstageStatus animstage_kind_definition(const struct AnimstageStage *stage,
                                          AnimstageKind kind,
                                          struct AnimstageDefinition **definition);
AnimstageStatus animstage_clip_set_create(const struct AnimstageDefinition *definition,
                                          struct AnimstageClipSet **set);
AnimstageStatus animstage_clip_set_load(const char *path, struct AnimstageClipSet **set);
AnimstageStatus animstage_clip_set_destroy(struct AnimstageClipSet *set);
AnimstageStatus animstage_add_clips(struct AnimstageStage *stage,
                                    AnimstageKind kind,
                                    const struct AnimstageClipSet *set);
AnimstageStatus animstage_remove_clips(struct AnimstageStage *stage,
                                       AnimstageKind kind,
                                       const struct AnimstageClipSet *set);
AnimstageStatus animstage_model_builder_create(struct AnimstageModelBuilder **builder);
AnimstageStatus animstage_model_builder_load(const char *path,
                                             struct AnimstageModelBuilder **builder);
AnimstageStatus animstage_model_builder_from_gltf(const void *bytes,
                                                  size_t length,
                                                  const struct AnimstageFiles *files,
                                                  struct AnimstageModelBuilder **builder);
AnimstageStatus animstage_model_builder_read(const char *name,
                                             const void *bytes,
                                             size_t length,
                                             const struct AnimstageFiles *files,
                                             bool source_units,
                                             struct AnimstageModelBuilder **builder);
AnimstageStatus animstage_model_builder_destroy(struct AnimstageModelBuilder *builder);
AnimstageStatus animstage_model_builder_add_joints(struct AnimstageModelBuilder *builder,
                                                   const char *const *names,
                                                   const int32_t *parents,
                                                   const struct AnimstageTransform *rest_pose,
                                                   size_t count);
AnimstageStatus animstage_model_builder_add_skin(struct AnimstageModelBuilder *builder,
                                                 const char *name,
                                                 const uint32_t *joints,
                                                 const struct AnimstageMat3x4 *inverse_binds,
                                                 size_t count);
AnimstageStatus animstage_model_builder_add_morph(struct AnimstageModelBuilder *builder,
                                                  const char *name,
                                                  uint32_t joint,
                                                  float rest);
AnimstageStatus animstage_model_builder_add_mesh(struct AnimstageModelBuilder *builder,
                                                 const struct AnimstageMesh *mesh);
AnimstageStatus animstage_model_builder_add_clip(struct AnimstageModelBuilder *builder,
                                                 const char *name,
                                                 float duration,
                                                 const struct AnimstageTrack *tracks,
                                                 size_t count);
AnimstageStatus animstage_model_builder_add_event(struct AnimstageModelBuilder *builder,
                                                  const char *clip,
                                                  const char *name,
                                                  float seconds);
AnimstageStatus animstage_model_builder_add_window(struct AnimstageModelBuilder *builder,
                                                   const char *clip,
                                                   const char *name,
                                                   float start,
                                                   float end);
AnimstageStatus animstage_model_builder_add_curve(struct AnimstageModelBuilder *builder,
                                                  const char *clip,
                                                  const char *name,
                                                  const struct AnimstageTrack *track);
AnimstageStatus animstage_model_builder_set_up_axis(struct AnimstageModelBuilder *builder,
                                                    const float *axis);
AnimstageStatus animstage_model_builder_set_root_motion(struct AnimstageModelBuilder *builder,
                                                        const char *clip,
                                                        uint32_t joint,
                                                        bool yaw);
AnimstageStatus animstage_model_builder_set_tolerance(struct AnimstageModelBuilder *builder,
                                                      float tolerance);
AnimstageStatus animstage_definition_model_info(const struct AnimstageDefinition *definition,
                                                struct AnimstageModelInfo *info);
AnimstageStatus animstage_definition_joints(const struct AnimstageDefinition *definition,
                                            struct AnimstageJointInfo *buffer,
                                            size_t capacity,
                                            size_t *count);
AnimstageStatus animstage_definition_morphs(const struct AnimstageDefinition *definition,
                                            struct AnimstageMorphInfo *buffer,
                                            size_t capacity,
                                            size_t *count);
AnimstageStatus animstage_definition_clips(const struct AnimstageDefinition *definition,
                                           struct AnimstageClipInfo *buffer,
                                           size_t capacity,
                                           size_t *count);
AnimstageStatus animstage_definition_skins(const struct AnimstageDefinition *definition,
                                           struct AnimstageSkinInfo *buffer,
                                           size_t capacity,
                                           size_t *count);
AnimstageStatus animstage_definition_meshes(const struct AnimstageDefinition *definition,
                                            struct AnimstageMeshInfo *buffer,
                                            size_t capacity,
                                            size_t *count);
AnimstageStatus animstage_definition_warnings(const struct AnimstageDefinition *definition,
                                              struct AnimstageText *buffer,
                                              size_t capacity,
                                              size_t *count);
AnimstageStatus animstage_definition_ragdoll_joints(const struct AnimstageDefinition *definition,
                                                    uint32_t *buffer,
                                                    size_t capacity,
                                                    size_t *count);
AnimstageStatus animstage_definition_expressions(const struct AnimstageDefinition *definition,
                                                 struct AnimstageExpressionMorph *buffer,
                                                 size_t capacity,
                                                 size_t *count);
AnimstageStatus animstage_definition_to_graphviz(const struct AnimstageDefinition *definition,
                                                 char *buffer,
                                                 size_t capacity,
                                                 size_t *count);
AnimstageStatus animstage_definition_graph_warnings(const struct AnimstageDefinition *definition,
                                                    char *buffer,
                                                    size_t capacity,
                                                    size_t *count);
AnimstageStatus animstage_definition_clip(const struct AnimstageDefinition *definition,
                                          const char *name,
                                          AnimstageClip *clip);
AnimstageStatus animstage_definition_joint(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           uint32_t *joint);
AnimstageStatus animstage_definition_event(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           AnimstageEventName *event);
AnimstageStatus animstage_definition_blend(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           AnimstageBlend *blend);
AnimstageStatus animstage_definition_layer(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           AnimstageLayer *layer);
AnimstageStatus animstage_definition_state(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           AnimstageState *state);
AnimstageStatus animstage_definition_socket(const struct AnimstageDefinition *definition,
                                            const char *name,
                                            AnimstageSocket *socket);
AnimstageStatus animstage_definition_cue(const struct AnimstageDefinition *definition,
                                         const char *name,
                                         AnimstageEventName *cue);
AnimstageStatus animstage_definition_module(const struct AnimstageDefinition *definition,
                                            const char *name,
                                            uint32_t *number);
AnimstageStatus animstage_definition_event_name(const struct AnimstageDefinition *definition,
                                                AnimstageEventName event,
                                                struct AnimstageText *name);
AnimstageStatus animstage_definition_state_name(const struct AnimstageDefinition *definition,
                                                AnimstageState state,
                                                struct AnimstageText *name);
AnimstageStatus animstage_definition_action(const struct AnimstageDefinition *definition,
                                            const char *name,
                                            AnimstageAction *action);
AnimstageStatus animstage_definition_section(const struct AnimstageDefinition *definition,
                                             AnimstageAction action,
                                             const char *name,
                                             AnimstageSection *section);
AnimstageStatus animstage_definition_window(const struct AnimstageDefinition *definition,
                                            const char *name,
                                            AnimstageWindow *window);
AnimstageStatus animstage_definition_curve(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           AnimstageCurve *curve);
AnimstageStatus animstage_definition_action_name(const struct AnimstageDefinition *definition,
                                                 AnimstageAction action,
                                                 struct AnimstageText *name);
AnimstageStatus animstage_definition_window_name(const struct AnimstageDefinition *definition,
                                                 AnimstageWindow window,
                                                 struct AnimstageText *name);
AnimstageStatus animstage_definition_names(const struct AnimstageDefinition *definition,
                                           AnimstageSort sort,
                                           struct AnimstageNamed *buffer,
                                           size_t capacity,
                                           size_t *count);
AnimstageStatus animstage_definition_sections(const struct AnimstageDefinition *definition,
                                              AnimstageAction action,
                                              struct AnimstageNamed *buffer,
                                              size_t capacity,
                                              size_t *count);
AnimstageStatus animstage_definition_builder_set_operation(struct AnimstageDefinitionBuilder *builder,
                                                           const char *name,
                                                           AnimstageOperationCallback code,
                                                           void *user);
AnimstageStatus animstage_editor_local(const struct AnimstagePoseEditor *editor,
                                       uint32_t joint,
                                       struct AnimstageTransform *transform);
AnimstageStatus animstage_editor_set_local(struct AnimstagePoseEditor *editor,
                                           uint32_t joint,
                                           const struct AnimstageTransform *transform);
AnimstageStatus animstage_editor_matrix(const struct AnimstagePoseEditor *editor,
                                        uint32_t joint,
                                        struct AnimstageMat3x4 *matrix);
AnimstageStatus animstage_editor_morph(const struct AnimstagePoseEditor *editor,
                                       uint32_t morph,
                                       float *weight);
AnimstageStatus animstage_editor_set_morph(struct AnimstagePoseEditor *editor,
                                           uint32_t morph,
                                           float weight);
AnimstageStatus animstage_editor_input(const struct AnimstagePoseEditor *editor,
                                       uint32_t input,
                                       AnimstageType value_type,
                                       void *value);
AnimstageStatus animstage_definition_pose_layout(const struct AnimstageDefinition *definition,
                                                 struct AnimstagePoseLayout *layout);
AnimstageStatus animstage_palette_bytes(const struct AnimstageStage *stage, size_t *bytes);
AnimstageStatus animstage_palette_changes(const struct AnimstageStage *stage,
                                          struct AnimstagePaletteRange *buffer,
                                          size_t capacity,
                                          size_t *count);
AnimstageStatus animstage_palette_ranges(const struct AnimstageStage *stage,
                                         struct AnimstagePaletteRange *buffer,
                                         size_t capacity,
                                         size_t *count);
AnimstageStatus animstage_snapshot_palette_bytes(const struct AnimstageSnapshotReader *reader,
                                                 size_t *bytes);
AnimstageStatus animstage_snapshot_palette_changes(const struct AnimstageSnapshotReader *reader,
                                                   struct AnimstagePaletteRange *buffer,
                                                   size_t capacity,
                                                   size_t *count);
AnimstageStatus animstage_snapshot_palette_ranges(const struct AnimstageSnapshotReader *reader,
                                                  struct AnimstagePaletteRange *buffer,
                                                  size_t capacity,
                                                  size_t *count);
AnimstageStatus animstage_definition_parameter(const struct AnimstageDefinition *definition,
                                               const char *name,
                                               AnimstageType value_type,
                                               AnimstageParameter *parameter);
AnimstageStatus animstage_definition_parameters(const struct AnimstageDefinition *definition,
                                                struct AnimstageParameterInfo *buffer,
                                                size_t capacity,
                                                size_t *count);
AnimstageStatus animstage_set_float(struct AnimstageStage *stage,
                                    AnimstageInstance instance,
                                    AnimstageParameter parameter,
                                    float value);
AnimstageStatus animstage_set_int(struct AnimstageStage *stage,
                                  AnimstageInstance instance,
                                  AnimstageParameter parameter,
                                  int32_t value);
AnimstageStatus animstage_set_bool(struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   AnimstageParameter parameter,
                                   bool value);
AnimstageStatus animstage_set_vector(struct AnimstageStage *stage,
                                     AnimstageInstance instance,
                                     AnimstageParameter parameter,
                                     const float *value);
AnimstageStatus animstage_set_transform(struct AnimstageStage *stage,
                                        AnimstageInstance instance,
                                        AnimstageParameter parameter,
                                        const struct AnimstageTransform *value);
AnimstageStatus animstage_fire(struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               AnimstageParameter parameter);
AnimstageStatus animstage_set_all(struct AnimstageStage *stage,
                                  AnimstageParameter parameter,
                                  AnimstageType value_type,
                                  const AnimstageInstance *instances,
                                  const void *values,
                                  size_t count);
AnimstageStatus animstage_get(const struct AnimstageStage *stage,
                              AnimstageInstance instance,
                              AnimstageParameter parameter,
                              AnimstageType value_type,
                              void *value);
AnimstageStatus animstage_sender_create(struct AnimstageStage *stage,
                                        size_t capacity,
                                        struct AnimstageSender **sender);
AnimstageStatus animstage_sender_destroy(struct AnimstageSender *sender);
AnimstageStatus animstage_sender_set(const struct AnimstageSender *sender,
                                     AnimstageInstance instance,
                                     AnimstageParameter parameter,
                                     AnimstageType value_type,
                                     const void *value);
AnimstageStatus animstage_part_create(const struct AnimstageDefinition *body,
                                      const struct AnimstageDefinition *model,
                                      struct AnimstagePart **part);
AnimstageStatus animstage_part_destroy(struct AnimstagePart *part);
AnimstageStatus animstage_part_pose(const struct AnimstageStage *stage,
                                    AnimstageInstance instance,
                                    const struct AnimstagePart *part,
                                    struct AnimstageMat3x4 *palette,
                                    size_t palette_length,
                                    float *morph_weights,
                                    size_t morph_count);
AnimstageStatus animstage_snapshot_part_pose(const struct AnimstageSnapshotReader *reader,
                                             AnimstageInstance instance,
                                             const struct AnimstagePart *part,
                                             struct AnimstageMat3x4 *palette,
                                             size_t palette_length,
                                             float *morph_weights,
                                             size_t morph_count);
AnimstageStatus animstage_exact_joints(struct AnimstageStage *stage,
                                       AnimstageInstance instance,
                                       const uint32_t *joints,
                                       struct AnimstageJointState *states,
                                       size_t count);
AnimstageStatus animstage_set_exact_mode(struct AnimstageStage *stage,
                                         bool on);
AnimstageStatus animstage_set_ragdoll(struct AnimstageStage *stage,
                                      AnimstageInstance instance,
                                      const struct AnimstageTransform *bodies,
                                      size_t count);
AnimstageStatus animstage_release_ragdoll(struct AnimstageStage *stage,
                                          AnimstageInstance instance,
                                          float seconds);
AnimstageStatus animstage_pose(const struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               struct AnimstagePose *pose);
AnimstageStatus animstage_poses(const struct AnimstageStage *stage,
                                struct AnimstagePose *buffer,
                                size_t capacity,
                                size_t *count);
AnimstageStatus animstage_copy_palette(const struct AnimstagePose *pose,
                                       AnimstageLayout layout,
                                       float *buffer,
                                       size_t capacity,
                                       size_t *count);
AnimstageStatus animstage_socket(const struct AnimstageStage *stage,
                                 AnimstageInstance instance,
                                 AnimstageSocket socket,
                                 struct AnimstageMat3x4 *matrix);
AnimstageStatus animstage_exact_socket(struct AnimstageStage *stage,
                                       AnimstageInstance instance,
                                       AnimstageSocket socket,
                                       struct AnimstageMat3x4 *matrix);
AnimstageStatus animstage_set_profiler(const struct AnimstageProfiler *profiler);
AnimstageStatus animstage_start_recording(struct AnimstageStage *stage,
                                          const struct AnimstageWriter *writer,
                                          const char *note);
AnimstageStatus animstage_stop_recording(struct AnimstageStage *stage);
AnimstageStatus animstage_replay_create(const struct AnimstageStageSettings *settings,
                                        const struct AnimstageReader *reader,
                                        struct AnimstageStage **stage);
AnimstageStatus animstage_replay_offer(struct AnimstageStage *stage,
                                       const struct AnimstageDefinition *definition);
AnimstageStatus animstage_replay_step(struct AnimstageStage *stage, bool *played);
AnimstageStatus animstage_replay_info(const struct AnimstageStage *stage,
                                      struct AnimstageText *note,
                                      bool *is_truncated);
AnimstageStatus animstage_report(const struct AnimstageStage *stage,
                                 struct AnimstageFrameReport *report);
AnimstageStatus animstage_instance_report(const struct AnimstageStage *stage,
                                          AnimstageInstance instance,
                                          struct AnimstageInstanceReport *report);
AnimstageStatus animstage_job_times(const struct AnimstageStage *stage,
                                    struct AnimstageJobSpan *buffer,
                                    size_t capacity,
                                    size_t *count);
AnimstageStatus animstage_job_spans(const struct AnimstageStage *stage,
                                    struct AnimstageJobSpan *buffer,
                                    size_t capacity,
                                    size_t *count);
AnimstageStatus animstage_joint_errors(const struct AnimstageStage *stage,
                                       AnimstageInstance instance,
                                       float *buffer,
                                       size_t capacity,
                                       size_t *count);
AnimstageStatus animstage_save(const struct AnimstageStage *stage,
                               void *buffer,
                               size_t capacity,
                               size_t *count);
AnimstageStatus animstage_restore(struct AnimstageStage *stage,
                                  const void *saved,
                                  size_t length);
AnimstageStatus animstage_restore_by_name(struct AnimstageStage *stage,
                                          const void *saved,
                                          size_t length,
                                          AnimstageDroppedCallback dropped,
                                          void *user);
AnimstageStatus animstage_digest(const struct AnimstageStage *stage, uint64_t *digest);
AnimstageStatus animstage_save_instance(const struct AnimstageStage *stage,
                                        AnimstageInstance instance,
                                        void *buffer,
                                        size_t capacity,
                                        size_t *count);
AnimstageStatus animstage_restore_instance(struct AnimstageStage *stage,
                                           AnimstageInstance instance,
                                           const void *saved,
                                           size_t length);
AnimstageStatus animstage_recall(struct AnimstageStage *stage,
                                 const void *saved,
                                 size_t length,
                                 AnimstageInstance instance,
                                 double *seconds,
                                 float *position);
AnimstageStatus animstage_recall_socket(struct AnimstageStage *stage,
                                        const void *saved,
                                        size_t length,
                                        AnimstageInstance instance,
                                        AnimstageSocket socket,
                                        struct AnimstageMat3x4 *matrix);
AnimstageStatus animstage_recall_joints(struct AnimstageStage *stage,
                                        const void *saved,
                                        size_t length,
                                        AnimstageInstance instance,
                                        const uint32_t *joints,
                                        struct AnimstageJointState *states,
                                        size_t count);
AnimstageStatus animstage_first_difference(const void *first,
                                           size_t first_length,
                                           const void *second,
                                           size_t second_length,
                                           char *buffer,
                                           size_t capacity,
                                           size_t *count);
AnimstageStatus animstage_units_first_difference(const void *first,
                                                 size_t first_length,
                                                 const void *second,
                                                 size_t second_length,
                                                 char *buffer,
                                                 size_t capacity,
                                                 size_t *count);
AnimstageStatus animstage_snapshot_reader_create(struct AnimstageStage *stage,
                                                 struct AnimstageSnapshotReader **reader);
AnimstageStatus animstage_snapshot_reader_destroy(struct AnimstageSnapshotReader *reader);
AnimstageStatus animstage_snapshot_latest(struct AnimstageSnapshotReader *reader, uint64_t *frame);
AnimstageStatus animstage_snapshot_pose(const struct AnimstageSnapshotReader *reader,
                                        AnimstageInstance instance,
                                        struct AnimstagePose *pose);
AnimstageStatus animstage_snapshot_poses(const struct AnimstageSnapshotReader *reader,
                                         struct AnimstagePose *buffer,
                                         size_t capacity,
                                         size_t *count);
AnimstageStatus animstage_snapshot_changes(const struct AnimstageSnapshotReader *reader,
                                           struct AnimstagePose *buffer,
                                           size_t capacity,
                                           size_t *count);
AnimstageStatus animstage_snapshot_socket(const struct AnimstageSnapshotReader *reader,
                                          AnimstageInstance instance,
                                          AnimstageSocket socket,
                                          struct AnimstageMat3x4 *matrix);
AnimstageStatus animstage_stage_create(const struct AnimstageStageSettings *settings,
                                       struct AnimstageStage **stage);
AnimstageStatus animstage_stage_destroy(struct AnimstageStage *stage);
AnimstageStatus animstage_pool_warnings(const struct AnimstageStage *stage,
                                        struct AnimstageText *buffer,
                                        size_t capacity,
                                        size_t *count);
AnimstageStatus animstage_set_executor(struct AnimstageStage *stage,
                                       const struct AnimstageStageSettings *settings);
AnimstageStatus animstage_set_naive_scheduling(struct AnimstageStage *stage, bool on);
AnimstageStatus animstage_instruction_set(const struct AnimstageStage *stage,
                                          struct AnimstageText *name);
AnimstageStatus animstage_set_instruction_set(struct AnimstageStage *stage, const char *name);
const char *animstage_last_error(void);
AnimstageStatus animstage_units_add_kind(struct AnimstageStage *stage,
                                         const struct AnimstageDefinition *definition,
                                         size_t capacity,
                                         AnimstageKind *kind);
AnimstageStatus animstage_units_bind(struct AnimstageStage *stage,
                                     AnimstageKind kind,
                                     uint64_t entity,
                                     uint32_t tick,
                                     const struct AnimstageUnitSnapshot *snapshot,
                                     AnimstageInstance *unit);
AnimstageStatus animstage_units_sync(struct AnimstageStage *stage,
                                     uint32_t tick,
                                     const AnimstageInstance *instances,
                                     const struct AnimstageUnitSnapshot *snapshots,
                                     size_t count);
AnimstageStatus animstage_units_post(struct AnimstageStage *stage,
                                     uint32_t tick,
                                     const AnimstageInstance *instances,
                                     const struct AnimstageUnitEvent *events,
                                     size_t count);
AnimstageStatus animstage_units_update(struct AnimstageStage *stage, double tick);
AnimstageStatus animstage_units_update_into(struct AnimstageStage *stage,
                                            double tick,
                                            void *target,
                                            size_t target_bytes);
AnimstageStatus animstage_units_advance(struct AnimstageStage *stage, double tick);
AnimstageStatus animstage_units_set_module(struct AnimstageStage *stage,
                                           AnimstageInstance unit,
                                           uint32_t number);
AnimstageStatus animstage_set_views(struct AnimstageStage *stage,
                                    const struct AnimstageView *views,
                                    size_t count);
AnimstageStatus animstage_camera_cut(struct AnimstageStage *stage);
AnimstageStatus animstage_set_preview(struct AnimstageStage *stage, bool on);
AnimstageStatus animstage_set_positions(struct AnimstageStage *stage,
                                        const AnimstageInstance *instances,
                                        const float *positions,
                                        size_t stride,
                                        size_t count);
AnimstageStatus animstage_set_rotations(struct AnimstageStage *stage,
                                        const AnimstageInstance *instances,
                                        const float *rotations,
                                        size_t stride,
                                        size_t count);
AnimstageStatus animstage_set_hidden(struct AnimstageStage *stage,
                                     const AnimstageInstance *instances,
                                     const bool *hidden,
                                     size_t count);
AnimstageStatus animstage_set_significance(struct AnimstageStage *stage,
                                           const AnimstageInstance *instances,
                                           const float *significance,
                                           size_t count);
AnimstageStatus animstage_teleport(struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   const float *position);
AnimstageStatus animstage_set_scale(struct AnimstageStage *stage,
                                    AnimstageInstance instance,
                                    float scale);
AnimstageStatus animstage_set_bias(struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   float bias);
AnimstageStatus animstage_force_tier(struct AnimstageStage *stage,
                                     AnimstageInstance instance,
                                     int32_t tier);
AnimstageStatus animstage_set_exempt(struct AnimstageStage *stage,
                                     AnimstageInstance instance,
                                     bool exempt);
#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
#endif  /* ANIMSTAGE_H */
