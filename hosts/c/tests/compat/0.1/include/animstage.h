#ifndef ANIMSTAGE_H
#define ANIMSTAGE_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
typedef struct AnimstageDefinition AnimstageDefinition;
typedef struct AnimstageModelBuilder AnimstageModelBuilder;
typedef struct AnimstageSender AnimstageSender;
typedef struct AnimstageSnapshotReader AnimstageSnapshotReader;
typedef struct AnimstageStage AnimstageStage;
typedef struct AnimstageTicket AnimstageTicket;
typedef uint32_t AnimstageStatus;
typedef uint64_t AnimstageInstance;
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
typedef uint64_t AnimstageClip;
typedef uint64_t AnimstageBlend;
typedef uint64_t AnimstageState;
typedef uint64_t AnimstageLayer;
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
typedef struct AnimstageFiles {
    size_t size;
    void *user;
    bool (*read)(void *user, const char *path, const void **bytes, size_t *length);
    const struct AnimstageModelBuilder *(*model)(void *user, const char *path);
} AnimstageFiles;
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
} AnimstageEvent;
typedef uint64_t AnimstageKind;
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
typedef uint32_t AnimstageType;
typedef uint64_t AnimstageParameter;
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
} AnimstagePose;
typedef uint32_t AnimstageLayout;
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
} AnimstageInstanceReport;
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
} AnimstageStageSettings;
typedef struct AnimstageCapacity {
    size_t size;
    size_t instances;
    size_t poses;
    size_t interpolated;
    size_t events;
} AnimstageCapacity;
typedef uint32_t AnimstageTiers;
typedef uint32_t AnimstageBudget;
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
#define ANIMSTAGE_CUE_MUZZLE 0
#define ANIMSTAGE_CUE_SOUND 1
#define ANIMSTAGE_CUE_CLIP 2
#define ANIMSTAGE_CUE_LIFE 3
#define ANIMSTAGE_CUE_DONE 4
#define ANIMSTAGE_EVENT_CLIP 0
#define ANIMSTAGE_EVENT_ENTERED 1
#define ANIMSTAGE_EVENT_EXITED 2
#define ANIMSTAGE_EVENT_FINISHED 3
#define ANIMSTAGE_CHANNEL_TRANSLATION 0
#define ANIMSTAGE_CHANNEL_ROTATION 1
#define ANIMSTAGE_CHANNEL_SCALE 2
#define ANIMSTAGE_CHANNEL_MORPH 3
#define ANIMSTAGE_INTERPOLATION_LINEAR 0
#define ANIMSTAGE_INTERPOLATION_STEP 1
#define ANIMSTAGE_INTERPOLATION_CUBIC 2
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
#define ANIMSTAGE_PROJECTION_PERSPECTIVE 0
#define ANIMSTAGE_PROJECTION_ORTHOGRAPHIC 1
#define ANIMSTAGE_PROJECTION_MATRIX 2
#define ANIMSTAGE_BUDGET_UNLIMITED 0
#define ANIMSTAGE_BUDGET_CPU 1
#define ANIMSTAGE_BUDGET_WALL 2
#define ANIMSTAGE_TIERS_ACTION 0
#define ANIMSTAGE_TIERS_RTS 1
#define ANIMSTAGE_TIERS_OFF 2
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
#ifdef __cplusplus
extern "C" {
#endif // __cplusplus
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
AnimstageStatus animstage_events(const struct AnimstageStage *stage,
                                 struct AnimstageEvent *buffer,
                                 size_t capacity,
                                 size_t *count);
AnimstageStatus animstage_ticket_run(struct AnimstageTicket *ticket);
AnimstageStatus animstage_ticket_drop(struct AnimstageTicket *ticket);
AnimstageStatus animstage_prepare_thread(void);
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
AnimstageStatus animstage_model_builder_create(struct AnimstageModelBuilder **builder);
AnimstageStatus animstage_model_builder_load(const char *path,
                                             struct AnimstageModelBuilder **builder);
AnimstageStatus animstage_model_builder_from_gltf(const void *bytes,
                                                  size_t length,
                                                  const struct AnimstageFiles *files,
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
AnimstageStatus animstage_definition_parameter(const struct AnimstageDefinition *definition,
                                               const char *name,
                                               AnimstageType value_type,
                                               AnimstageParameter *parameter);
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
AnimstageStatus animstage_report(const struct AnimstageStage *stage,
                                 struct AnimstageFrameReport *report);
AnimstageStatus animstage_instance_report(const struct AnimstageStage *stage,
                                          AnimstageInstance instance,
                                          struct AnimstageInstanceReport *report);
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
AnimstageStatus animstage_set_budget(struct AnimstageStage *stage,
                                     AnimstageBudget budget,
                                     double seconds);
AnimstageStatus animstage_update(struct AnimstageStage *stage, double step);
AnimstageStatus animstage_time(const struct AnimstageStage *stage, double *seconds);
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
AnimstageStatus animstage_units_set_module(struct AnimstageStage *stage,
                                           AnimstageInstance unit,
                                           uint32_t number);
#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
#endif  /* ANIMSTAGE_H */
