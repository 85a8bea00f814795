// The C API of animstage. Generated: to change it, edit the crate and run
// `UPDATE_HEADER=1 cargo test -p animstage-c`.
//
// Status    A call that does not return ANIMSTAGE_OK changed nothing, and animstage_last_error()
//           says why. A bulk setter applies its valid entries and returns the first error.
// Pointers  Each is null, which is refused unless the call allows it, or valid for what the call
//           says of it. An array of no entries may be null. Text is UTF-8. Nothing passed in is
//           kept, but for callbacks that say so. No exception may leave a callback.
// Objects   Destroy each once, in any order. Destroying null does nothing.
// Handles   They are numbers, and 0 is none. All but parameters compare with ==. A stale one is
//           refused.
// Structs   Zero one that has a `size` and set that to its sizeof, whether it goes in or comes out.
//           A field left at zero has its default. Later releases add fields at the end.
// Lists     A call with `buffer`, `capacity` and `count` sets *count to the number of entries. If
//           they do not fit, it writes those that do and returns ANIMSTAGE_SHORT_BUFFER. In a
//           buffer of structs, the first one's `size` must be set. Text that a call writes is such a
//           list, and always ends in a terminator, which *count includes.
// Threads   Any threads may share an object through const pointers. A call that takes it without
//           const must have it to itself.

#ifndef ANIMSTAGE_H
#define ANIMSTAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Baked clips that serve every model of their skeleton. They are in memory once, however many kinds use them.
typedef struct AnimstageClipSet AnimstageClipSet;

// A baked model with its graph, sockets and tiers. It never changes, so any threads may share it.
typedef struct AnimstageDefinition AnimstageDefinition;

// A definition that can still be given outputs, and the code of its pose operations.
typedef struct AnimstageDefinitionBuilder AnimstageDefinitionBuilder;

// A model whose clips are not baked yet. Joints, skins and morphs are numbered from 0 as they are
// added. What was added is checked when a definition is made of it.
typedef struct AnimstageModelBuilder AnimstageModelBuilder;

// A model with its own skin, bound to a body's skeleton by joint name. The stage poses only the body, so
// any instance can wear any parts, and change them from one frame to the next.
typedef struct AnimstagePart AnimstagePart;

// The pose that an operation changes, and the values of its inputs. It lasts for that one call.
typedef struct AnimstagePoseEditor AnimstagePoseEditor;

// A queue of parameter values, which any threads may add to at once.
typedef struct AnimstageSender AnimstageSender;

// The render thread's end of a stage. It holds one frame's poses, with no copy, while the stage
// runs on.
typedef struct AnimstageSnapshotReader AnimstageSnapshotReader;

// All that changes. One is enough for a game.
typedef struct AnimstageStage AnimstageStage;

// An invitation to help with a frame. It may outlive its stage.
typedef struct AnimstageTicket AnimstageTicket;

// `ANIMSTAGE_OK`, or why a call was refused. Later releases may add reasons.
typedef uint32_t AnimstageStatus;

// One animated thing. Once it is despawned, its stage refuses the handle.
typedef uint64_t AnimstageInstance;

// One of a definition's actions. The handle of a clip or a blend serves as one too.
typedef uint64_t AnimstageAction;

// A layer of a definition.
typedef uint64_t AnimstageLayer;

// The name of a section. Equal names give equal handles in every action.
typedef uint64_t AnimstageSection;

// Flags that name fields of `AnimstageActionOptions`, for which zero is a value like any other.
typedef uint32_t AnimstageActionOptionFlags;

// The shape of a fade.
typedef uint32_t AnimstageEasing;

// How an action plays. What is not given comes from the action's definition.
typedef struct AnimstageActionOptions {
    // `sizeof(AnimstageActionOptions)`.
    size_t size;
    // The layer to play over, with its mask and weight; 0 for the action's own.
    AnimstageLayer layer;
    // The section to start with; 0 for the first.
    AnimstageSection section;
    // Which of the next fields are given although they are zero. A field that is not zero is always given.
    AnimstageActionOptionFlags given;
    // In seconds.
    float fade_in;
    // In seconds.
    float fade_out;
    // The shape of both fades.
    AnimstageEasing easing;
    // Multiplies the speed of the clips. At a negative speed, each section starts from its end.
    float speed;
    // An action interrupts one of the same or a lower priority on its layer.
    int32_t priority;
    // Whether its root motion replaces that of the base layer.
    bool root_motion;
    // Whether to repeat the section that it starts with.
    bool looping;
} AnimstageActionOptions;

// Where the action over a layer stands. It is exact at every tier.
typedef struct AnimstageActionPlayback {
    // `sizeof(AnimstageActionPlayback)`.
    size_t size;
    // 0 if none runs.
    AnimstageAction action;
    // 0 for a clip or a blend.
    AnimstageSection section;
    // Seconds into the section.
    float time;
    // The time as a fraction of the section, from 0 to 1.
    float progress;
    // The action's blend weight over the layer, which its fades move between 0 and 1.
    float weight;
} AnimstageActionPlayback;

// The engine's heap. Any thread may call it, until the process ends or the library is unloaded.
typedef struct AnimstageAllocator {
    // `sizeof(AnimstageAllocator)`.
    size_t size;
    // Passed to the callbacks.
    void *user;
    // Returns `bytes` bytes, never 0, at a multiple of `alignment`, which is a power of two. If it returns
    // null for the large block of a kind's capacity, that call fails. Any other null ends the process.
    void *(*allocate)(void *user, size_t bytes, size_t alignment);
    // Takes a block back, with the numbers that it was allocated with.
    void (*deallocate)(void *user, void *block, size_t bytes, size_t alignment);
} AnimstageAllocator;

// A translation, rotation and scale. It scales first and translates last.
typedef struct AnimstageTransform {
    // x, y, z.
    float translation[3];
    // A unit quaternion: x, y, z, w.
    float rotation[4];
    // Along x, y and z.
    float scale[3];
} AnimstageTransform;

// One unit at the moment of the last frame; `animstage_pose` gives its palette. The numbers after
// `transform` are for its materials, each from 0 to 1.
typedef struct AnimstageAppearance {
    // `sizeof(AnimstageAppearance)`.
    size_t size;
    // Its handle.
    AnimstageInstance unit;
    // The number that it was bound with.
    uint64_t entity;
    // From model space to the world, with bank, wobble, growth, tipping and collapse.
    struct AnimstageTransform transform;
    // 1 until the remains fade.
    float opacity;
    // The fraction of health just lost, dying away.
    float damage;
    // Of a building's construction.
    float build_progress;
    // How far a building is through its foundation or its scaffold; 1 when finished.
    float build_blend;
    // Of an organic unit; 1 for others.
    float growth;
    // Beats while the unit works.
    float pulse;
} AnimstageAppearance;

// A place on a skeleton where things attach.
typedef uint64_t AnimstageSocket;

// An affine matrix as three rows of four, with the translation in the last column.
typedef struct AnimstageMat3x4 {
    // The rows that give x, y and z.
    float rows[3][4];
} AnimstageMat3x4;

// The name of a clip event or a cue. Equal names give equal handles in every definition.
typedef uint64_t AnimstageEventName;

// What a cue tells. Pass over those that you do not know.
typedef uint32_t AnimstageCueKind;

// A moment for an effect or a sound. Each comes exactly once, whether or not the unit is in view.
typedef struct AnimstageCue {
    // `sizeof(AnimstageCue)`.
    size_t size;
    // Whose cue it is. The host may have despawned it since.
    AnimstageInstance unit;
    // The number that the unit was bound with.
    uint64_t entity;
    // Compare it with what `animstage_definition_cue` gives.
    AnimstageEventName name;
    // Where on the unit, or 0.
    AnimstageSocket socket;
    // When, on the simulation's clock.
    double tick;
    // What sort of moment it is.
    AnimstageCueKind kind;
} AnimstageCue;

// UTF-8 with no terminator, which lasts as long as what it came from. Print it with `%.*s`.
typedef struct AnimstageText {
    // Never null.
    const char *bytes;
    // In bytes.
    size_t length;
} AnimstageText;

// Where bytes go. The callback runs within calls of the library, on the thread that makes them.
typedef struct AnimstageWriter {
    // `sizeof(AnimstageWriter)`.
    size_t size;
    // Passed to the callback.
    void *user;
    // Takes all of the bytes, or returns false.
    bool (*write)(void *user, const void *bytes, size_t length);
} AnimstageWriter;

// What a budget limits.
typedef uint32_t AnimstageBudget;

// A stand-in for the machine's clock, which makes tests of a budget exact. Any thread in a frame may
// call it.
typedef struct AnimstageClock {
    // `sizeof(AnimstageClock)`.
    size_t size;
    // Passed to the callbacks.
    void *user;
    // Nanoseconds since any fixed moment. They never decrease.
    uint64_t (*now)(void *user);
    // Hears of each instance that is posed, so that the clock can move on by its cost. It may be null.
    void (*posed)(void *user, AnimstageInstance instance);
} AnimstageClock;

// A clip of a model.
typedef uint64_t AnimstageClip;

// A blend space of a definition.
typedef uint64_t AnimstageBlend;

// A state of a definition.
typedef uint64_t AnimstageState;

// A request to start one clip, blend or state. With none of them, the layer plays nothing.
typedef struct AnimstagePlay {
    // `sizeof(AnimstagePlay)`.
    size_t size;
    // The layer's state machine rests until a state is played.
    AnimstageClip clip;
    // Likewise.
    AnimstageBlend blend;
    // It plays on its own layer, whatever the transitions say.
    AnimstageState state;
    // For a clip or a blend; 0 for the base layer.
    AnimstageLayer layer;
    // Multiplies the speed; 0 for 1. Backwards play starts from the end.
    float speed;
    // Starts as if it had been playing for these seconds. Earlier events do not fire.
    float age;
    // The seconds of the change.
    float fade;
    // Whether the change is inertialized, in place of a cross-fade.
    bool inertialize;
    // Whether a clip or a blend stops at its end, in place of looping.
    bool once;
} AnimstagePlay;

// Where one layer of an instance stands. It is exact at every tier.
typedef struct AnimstagePlayback {
    // `sizeof(AnimstagePlayback)`.
    size_t size;
    // 0 if the layer has no states, or the host plays a clip or a blend directly.
    AnimstageState state;
    // What the layer plays or is fading to, if that is a clip.
    AnimstageClip clip;
    // Likewise, if it is a blend.
    AnimstageBlend blend;
    // Seconds into the clip, or for a blend into its longest synced clip.
    float time;
    // The time as a fraction of that clip, from 0 to 1.
    float progress;
    // Whether a one-shot has come to its end.
    bool finished;
    // Whether a fade is under way.
    bool fading;
} AnimstagePlayback;

// How far an instance travelled in one step, in its model space at the start of that step. Like
// a transform, it is a plain value that never grows.
typedef struct AnimstageRootMotion {
    // Move by this first.
    float translation[3];
    // Then turn by these radians about the model's up axis, which is y by default; right-handed.
    float yaw;
} AnimstageRootMotion;

// The name of a window. Equal names give equal handles in every definition.
typedef uint64_t AnimstageWindow;

// A clip that is being mixed. It is a plain value that never grows.
typedef struct AnimstageWeightedClip {
    // Its handle.
    AnimstageClip clip;
    // Its blend weight within the layer.
    float weight;
} AnimstageWeightedClip;

// The name of a curve. Equal names give equal handles in every definition.
typedef uint64_t AnimstageCurve;

// Supplies what a file in memory names. Paths are relative to that file, have forward slashes, and
// may have `..` in them. The callbacks run on the calling thread.
typedef struct AnimstageFiles {
    // `sizeof(AnimstageFiles)`.
    size_t size;
    // Passed to the callbacks.
    void *user;
    // Lends a file's bytes until the next callback or the end of the call, or returns false.
    bool (*read)(void *user, const char *path, const void **bytes, size_t *length);
    // Lends, for as long, the model that a definition file names. If this is null or returns null,
    // the model is read from its file.
    const struct AnimstageModelBuilder *(*model)(void *user, const char *path);
} AnimstageFiles;

// What poses hold beside their palettes. Each output that is true is added to the definition file's own.
typedef struct AnimstageOutputs {
    // `sizeof(AnimstageOutputs)`.
    size_t size;
    // Every joint's matrix.
    bool joint_matrices;
    // Every joint's transform within its parent.
    bool local_transforms;
    // The palette of the frame before, for motion vectors.
    bool previous_palette;
    // A box around the posed meshes.
    bool bounds;
} AnimstageOutputs;

// What a palette's entries are.
typedef uint32_t AnimstagePaletteFormat;

// What an event tells. Pass over those that you do not know.
typedef uint32_t AnimstageEventKind;

// Something that happened to an instance in a step. Handles that its kind has no use for are 0.
typedef struct AnimstageEvent {
    // `sizeof(AnimstageEvent)`.
    size_t size;
    // Whose event it is. The host may have despawned it since.
    AnimstageInstance instance;
    // What happened.
    AnimstageEventKind kind;
    // The weight of the motion at that moment, times its layer's; 1 for a change of state.
    float weight;
    // When, on the clock of `animstage_time`.
    double time;
    // Compare it with what `animstage_definition_event` gives.
    AnimstageEventName name;
    // The clip that has the event.
    AnimstageClip clip;
    // The state that was entered or exited.
    AnimstageState state;
    // The layer that finished, or that has the window.
    AnimstageLayer layer;
    // The window that began or ended.
    AnimstageWindow window;
    // The action that ended, or that entered a section.
    AnimstageAction action;
    // The section that the action entered.
    AnimstageSection section;
    // An id that is the same on every peer, and when a step is simulated again after a restore, so a host can
    // keep from playing a sound twice.
    uint64_t id;
} AnimstageEvent;

// A definition as registered with one stage.
typedef uint64_t AnimstageKind;

// What to reserve for a kind. Within it, no frame or command allocates; past it, the stage grows.
typedef struct AnimstageCapacity {
    // `sizeof(AnimstageCapacity)`.
    size_t size;
    // How many are alive at once.
    size_t instances;
    // How many have a private pose at once; 0 for all.
    size_t poses;
    // How many are interpolated at once; 0 for up to 256.
    size_t interpolated;
    // How many events one frame brings; 0 for about four an instance.
    size_t events;
} AnimstageCapacity;

// A built-in tier table. A definition file can give any other.
typedef uint32_t AnimstageTiers;

// The vertices of a mesh, which the stage measures for bounds.
typedef struct AnimstageMesh {
    // `sizeof(AnimstageMesh)`.
    size_t size;
    // It may be null.
    const char *name;
    // The joint that carries the mesh. A rigid mesh gets that joint's matrix in the palette.
    uint32_t joint;
    // The skin that deforms it, if it has `skin_joints`.
    uint32_t skin;
    // 3 floats a vertex.
    const float *positions;
    // 4 places in the skin a vertex, or null for a rigid mesh.
    const uint16_t *skin_joints;
    // The weights of `skin_joints`.
    const float *skin_weights;
    // It may be 0.
    size_t vertex_count;
} AnimstageMesh;

// What a track moves.
typedef uint32_t AnimstageChannel;

// How a track goes from key to key.
typedef uint32_t AnimstageInterpolation;

// The keys of one channel of one joint or morph.
typedef struct AnimstageTrack {
    // `sizeof(AnimstageTrack)`.
    size_t size;
    // The number of the joint or the morph.
    uint32_t target;
    // What it moves.
    AnimstageChannel channel;
    // How it goes from key to key.
    AnimstageInterpolation interpolation;
    // In seconds, never decreasing.
    const float *times;
    // The keys' values, side by side.
    const float *values;
    // The number of times.
    size_t key_count;
} AnimstageTrack;

// The sizes of a model.
typedef struct AnimstageModelInfo {
    // `sizeof(AnimstageModelInfo)`.
    size_t size;
    // The matrices in a palette: every skin's, then one for each joint with a rigid mesh.
    size_t palette_length;
    // Its joints.
    size_t joint_count;
    // Its morph weights.
    size_t morph_count;
    // Its clips.
    size_t clip_count;
    // Its skins.
    size_t skin_count;
    // Its meshes.
    size_t mesh_count;
    // The memory that all baked clips take.
    size_t clip_bytes;
    // The radius about the origin that holds the skin in every clip.
    float radius;
} AnimstageModelInfo;

// A node of the hierarchy.
typedef struct AnimstageJointInfo {
    // `sizeof(AnimstageJointInfo)`.
    size_t size;
    // It may be empty.
    struct AnimstageText name;
    // -1 for a root.
    int32_t parent;
    // Within the parent, when no track moves it.
    struct AnimstageTransform rest;
} AnimstageJointInfo;

// One morph weight.
typedef struct AnimstageMorphInfo {
    // `sizeof(AnimstageMorphInfo)`.
    size_t size;
    // It may be empty.
    struct AnimstageText name;
    // The joint that carries the mesh.
    uint32_t joint;
    // The weight when no track moves it.
    float rest;
} AnimstageMorphInfo;

// A baked clip.
typedef struct AnimstageClipInfo {
    // `sizeof(AnimstageClipInfo)`.
    size_t size;
    // It may be empty, or shared with other clips.
    struct AnimstageText name;
    // Its handle.
    AnimstageClip clip;
    // In seconds.
    float duration;
} AnimstageClipInfo;

// Where a skin's matrices are in a palette.
typedef struct AnimstageSkinInfo {
    // `sizeof(AnimstageSkinInfo)`.
    size_t size;
    // It may be empty.
    struct AnimstageText name;
    // The place of its first matrix.
    size_t palette_start;
    // How many it has.
    size_t joint_count;
} AnimstageSkinInfo;

// Where a mesh's matrices are in a palette.
typedef struct AnimstageMeshInfo {
    // `sizeof(AnimstageMeshInfo)`.
    size_t size;
    // It may be empty.
    struct AnimstageText name;
    // The start of its skin, or the one matrix of a rigid mesh.
    size_t palette_start;
    // The joint that carries it.
    uint32_t joint;
    // -1 for a rigid mesh.
    int32_t skin;
} AnimstageMeshInfo;

// One morph of a named mix, such as a VRM file's `happy`. It is a plain value that never grows.
typedef struct AnimstageExpressionMorph {
    // The name of the mix.
    struct AnimstageText expression;
    // The morph's number.
    uint32_t morph;
    // Its weight when the mix is at full strength.
    float weight;
} AnimstageExpressionMorph;

// A sort of thing that a definition names.
typedef uint32_t AnimstageSort;

// A name with its handle. It is a plain value that never grows.
typedef struct AnimstageNamed {
    // It lasts as long as the definition.
    struct AnimstageText name;
    // Of the sort that was asked for.
    uint64_t handle;
} AnimstageNamed;

// Changes a pose. It runs on any worker, for many instances at once, and only for those that are posed.
// It must not use the stage.
typedef void (*AnimstageOperationCallback)(void *user, struct AnimstagePoseEditor *editor);

// What a parameter holds. A call with any type but the parameter's own is refused.
typedef uint32_t AnimstageType;

// What a shader finds at a pose's `offset`. The palette comes first, and the other places are in bytes
// from its start.
typedef struct AnimstagePoseLayout {
    // `sizeof(AnimstagePoseLayout)`.
    size_t size;
    // What the palette's entries are.
    AnimstagePaletteFormat format;
    // An `AnimstageMat3x4` for each socket, in the order of their names.
    int32_t sockets;
    // An `AnimstageMat3x4` for each joint; -1 unless the definition keeps them.
    int32_t joint_matrices;
    // A float for each morph.
    int32_t morph_weights;
    // The lowest and then the highest x, y and z; -1 unless the definition keeps them.
    int32_t bounds;
} AnimstagePoseLayout;

// Poses that lie next to each other.
typedef struct AnimstagePaletteRange {
    // `sizeof(AnimstagePaletteRange)`.
    size_t size;
    // In bytes from the start of the address space. It is a multiple of 16, and so is the length.
    size_t offset;
    // In bytes.
    size_t length;
    // The poses' bytes, which last as a pose's pointers do. Null if they were written to the host's memory.
    const void *bytes;
} AnimstagePaletteRange;

// An input of a definition. It works across a reload, but a new lookup may give another number.
typedef uint64_t AnimstageParameter;

// A parameter's name and type. It is a plain value that never grows.
typedef struct AnimstageParameterInfo {
    // It lasts as long as the definition.
    struct AnimstageText name;
    // What it holds.
    AnimstageType value_type;
} AnimstageParameterInfo;

// Where a joint is and how it moves, in model space. It is a plain value that never grows.
typedef struct AnimstageJointState {
    // Any shear is left out.
    struct AnimstageTransform transform;
    // In units a second. The instance's own movement, root motion included, is the host's to add.
    float velocity[3];
    // The axis that it turns about, times radians a second.
    float angular_velocity[3];
} AnimstageJointState;

// A rotation, a translation and a uniform scale in 16 bytes. The folder `shaders` has its decoders.
typedef struct AnimstageCompactTransform {
    // As a shader reads them.
    uint32_t words[4];
} AnimstageCompactTransform;

// A view of what to draw for one instance, in model space. The pointers last until the next call
// that changes the stage, or for a snapshot until its reader takes another.
typedef struct AnimstagePose {
    // `sizeof(AnimstagePose)`.
    size_t size;
    // Whose pose it is.
    AnimstageInstance instance;
    // The skinning matrices, aligned to 16 bytes and ready to upload. Null for a compact palette, and for
    // one that was written to the host's memory.
    const struct AnimstageMat3x4 *palette;
    // That of the frame before; null unless the definition keeps it.
    const struct AnimstageMat3x4 *previous_palette;
    // The matrices in each of those.
    size_t palette_length;
    // By the morph's number.
    const float *morph_weights;
    // How many of those there are.
    size_t morph_count;
    // By the joint's number; null unless the definition keeps them.
    const struct AnimstageMat3x4 *joint_matrices;
    // Likewise, within each joint's parent.
    const struct AnimstageTransform *local_transforms;
    // How many there are in whichever of those two is kept.
    size_t joint_count;
    // Seconds between the time that the pose shows and the instance's own.
    float age;
    // A shared pose's number in the definition, which always means the same pose; else -1.
    int32_t shared;
    // False out of view and before an instance's first frame. Then the pose is empty.
    bool present;
    // Whether it may differ from that of the frame before.
    bool changed;
    // Where the pose lies among the frame's palettes, in bytes; `AnimstagePoseLayout` says what is there.
    uint64_t offset;
    // Where the previous palette lies; -1 unless the definition keeps it.
    int64_t previous_offset;
    // The palette of a definition whose format is compact; else null.
    const struct AnimstageCompactTransform *compact_palette;
    // The number of entries in `compact_palette`.
    size_t compact_length;
    // The lowest x, y and z of the posed meshes, if it `has_bounds`.
    float bounds_min[3];
    // The highest x, y and z, if the pose `has_bounds`.
    float bounds_max[3];
    // If it `rides` on a socket: its model space within that of its nearest ancestor that does not ride.
    struct AnimstageMat3x4 attachment;
    // Whether the definition keeps bounds.
    bool has_bounds;
    // Whether the instance is attached to a socket.
    bool rides;
} AnimstagePose;

// How a copied matrix is laid out.
typedef uint32_t AnimstageLayout;

// The engine's profiler. Any thread may call it, until the process ends or the library is unloaded.
// A name lasts as long, and keeps its address.
typedef struct AnimstageProfiler {
    // `sizeof(AnimstageProfiler)`.
    size_t size;
    // Passed to the callbacks.
    void *user;
    // Opens a zone on the calling thread, and returns what `end_zone` needs to close it.
    uint64_t (*begin_zone)(void *user, const char *name);
    // Closes the zone that this thread opened last.
    void (*end_zone)(void *user, uint64_t zone);
    // Adds a point to a plot. It may be null.
    void (*plot)(void *user, const char *name, double value);
} AnimstageProfiler;

// The engine's job system. A frame never waits for a ticket to start, so one may be run late, be
// run inside `spawn`, or be dropped. Any call that creates or changes the stage may use the
// callbacks, but for `animstage_stage_destroy`.
typedef struct AnimstageExecutor {
    // `sizeof(AnimstageExecutor)`.
    size_t size;
    // Passed to the callbacks.
    void *user;
    // How many threads can help, not counting the one that asks.
    uint32_t (*threads)(void *user);
    // Has some thread call `animstage_ticket_run`. Any thread in the frame may call it.
    void (*spawn)(void *user, struct AnimstageTicket *ticket);
} AnimstageExecutor;

// How to make a stage.
typedef struct AnimstageStageSettings {
    // `sizeof(AnimstageStageSettings)`.
    size_t size;
    // The engine's job system, which is copied. With null the stage starts a pool of its own.
    const struct AnimstageExecutor *executor;
    // The threads of that pool, the caller included: 1 starts none, and 0 fits the usable cores.
    uint32_t workers;
    // A simulation's ticks a second, for a stage of units. With 0 it has none.
    float tick_rate;
    // Whether each thread of that pool is pinned to a core; see `animstage_pool_warnings`.
    bool pinned;
} AnimstageStageSettings;

// Where bytes come from. The callback runs as a writer's does.
typedef struct AnimstageReader {
    // `sizeof(AnimstageReader)`.
    size_t size;
    // Passed to the callback.
    void *user;
    // Copies up to `capacity` bytes and returns their number: 0 at the end, and `SIZE_MAX` if it fails.
    size_t (*read)(void *user, void *buffer, size_t capacity);
} AnimstageReader;

// Whether a frame went over its budget, and why.
typedef uint32_t AnimstageOverrun;

// What one frame did. Times are in seconds.
typedef struct AnimstageFrameReport {
    // `sizeof(AnimstageFrameReport)`.
    size_t size;
    // The number of frames so far, this one included.
    uint64_t frame;
    // The sum of every thread's time inside the frame.
    double cpu;
    // The calling thread's time from call to return.
    double wall;
    // The CPU time that the cost model expected.
    double predicted;
    // The skins' joints over all evaluations.
    uint64_t joints_evaluated;
    // Scratch memory used, over all workers.
    size_t arena_bytes;
    // Instances alive.
    uint32_t registered;
    // In view or exempt.
    uint32_t visible;
    // Posed from their clips.
    uint32_t evaluated;
    // Posed between two evaluations.
    uint32_t interpolated;
    // Showing a shared pose.
    uint32_t shared;
    // Slowed or frozen by the budget.
    uint32_t demoted;
    // Due, but left for the next frame when time ran out.
    uint32_t put_off;
    // Out of view, or frozen by the budget.
    uint32_t frozen;
    // Instances by tier. Those out of view are at the index after their table's last row.
    uint32_t tiers[8];
    // Values from a sender that could not be applied.
    uint32_t refused;
    // Threads that worked beside the caller.
    uint32_t helpers;
    // Chunks that one worker took from another.
    uint32_t steals;
    // Whether it went over its budget, and why.
    AnimstageOverrun overrun;
    // Whether the stage outgrew a capacity and allocated. Nothing was lost.
    bool grew;
    // From when the frame first had work to spare until a helper entered it; -1 if none did.
    double wake_latency;
    // How many times the frame looked at an instance, to test its bounds or for a timer that was due.
    uint32_t visited;
    // In view with a pose that does not move, and so not posed.
    uint32_t still;
} AnimstageFrameReport;

// Why an instance got less than its tier asks for.
typedef uint32_t AnimstageDemotion;

// How the last frame treated one instance.
typedef struct AnimstageInstanceReport {
    // `sizeof(AnimstageInstanceReport)`.
    size_t size;
    // The moving average of what evaluating it costs, in seconds.
    double cost;
    // What its last evaluation cost.
    double last_cost;
    // Its fraction of the screen's height, with weights and bias. It suits mesh LOD.
    float significance;
    // The row of its table, or out of view the number of rows.
    uint32_t tier;
    // Why it got less than its tier asks for.
    AnimstageDemotion demotion;
    // In view or exempt.
    bool visible;
    // The fraction of frames on which it is posed; 0 for a pose that is held, shared or still.
    double rate;
    // Whether its pose does not move, so that the budget keeps it as it is.
    bool still;
} AnimstageInstanceReport;

// One piece of work in the last frame, or for `animstage_job_times` all pieces of one job.
typedef struct AnimstageJobSpan {
    // `sizeof(AnimstageJobSpan)`.
    size_t size;
    // The name of its job, which lasts for ever.
    struct AnimstageText job;
    // Seconds from the start of the frame's job graph; 0 for a whole job.
    double start;
    // In seconds.
    double duration;
    // The thread that ran it, where 0 is the caller; 0 for a whole job.
    uint32_t worker;
} AnimstageJobSpan;

// Hears of something in a save that the present definitions lack, such as `state "limp"`, and of the
// instances that had it. It must not use the stage.
typedef void (*AnimstageDroppedCallback)(void *user,
                                         struct AnimstageText what,
                                         const AnimstageInstance *instances,
                                         size_t count);

// One unit at one tick.
typedef struct AnimstageUnitSnapshot {
    // `sizeof(AnimstageUnitSnapshot)`.
    size_t size;
    // Where the model's origin is.
    float position[3];
    // Radians about y: 0 faces +z, and a quarter turn faces +x.
    float heading;
    // Per second. It steers suspension, bank and pitch.
    float velocity[3];
    // The direction in the world that turrets turn to. With none, they go back to rest.
    float aim[3];
    // For a building, from 0 to 1, which is finished.
    float build_progress;
    // For an organic unit, from 0.
    uint8_t growth_stage;
} AnimstageUnitSnapshot;

// What the simulation did to a unit.
typedef uint32_t AnimstageUnitEventKind;

// Something that the simulation did to a unit.
typedef struct AnimstageUnitEvent {
    // `sizeof(AnimstageUnitEvent)`.
    size_t size;
    // Which of the next fields counts.
    AnimstageUnitEventKind kind;
    // From 0, among those of its module, or with no modules among those of its file.
    uint32_t weapon;
    // A base-layer state of its file.
    AnimstageState state;
    // A fraction of its health, from 0 to 1.
    float damage;
    // From 0.
    uint8_t growth_stage;
} AnimstageUnitEvent;

// Which fields of a view give its shape.
typedef uint32_t AnimstageProjection;

// A camera that characters matter to. The world has y up.
typedef struct AnimstageView {
    // `sizeof(AnimstageView)`.
    size_t size;
    // Which of the next fields count.
    AnimstageProjection projection;
    // Where it is.
    float eye[3];
    // Where it looks.
    float forward[3];
    // The top of the screen.
    float up[3];
    // In radians.
    float fov_y;
    // The units that it sees from bottom to top.
    float height;
    // Width over height.
    float aspect;
    // Column-major, from world space to clip space, with any depth range.
    float view_projection[16];
    // It sees nothing past this; 0 for no limit.
    float far_distance;
    // What is within this many units of the frustum counts as in view.
    float margin;
    // Multiplies the significance that it gives; 0 for 1. A quarter suits a shadow view.
    float weight;
    // The y of the ground, for tiers that go by the camera's height.
    float ground;
} AnimstageView;

// At a steady rate.
#define ANIMSTAGE_EASING_LINEAR 0

// Slowly at first.
#define ANIMSTAGE_EASING_IN 1

// Slowly at the end.
#define ANIMSTAGE_EASING_OUT 2

// Slowly at both ends.
#define ANIMSTAGE_EASING_IN_OUT 3

// `fade_in` is given.
#define ANIMSTAGE_ACTION_OPTION_FADE_IN 1

// `fade_out` is given.
#define ANIMSTAGE_ACTION_OPTION_FADE_OUT 2

// `easing` is given.
#define ANIMSTAGE_ACTION_OPTION_EASING 4

// `speed` is given.
#define ANIMSTAGE_ACTION_OPTION_SPEED 8

// `priority` is given.
#define ANIMSTAGE_ACTION_OPTION_PRIORITY 16

// `root_motion` is given.
#define ANIMSTAGE_ACTION_OPTION_ROOT_MOTION 32

// `looping` is given.
#define ANIMSTAGE_ACTION_OPTION_LOOPING 64

// The flash of a shot.
#define ANIMSTAGE_CUE_MUZZLE 0

// The sound of a shot.
#define ANIMSTAGE_CUE_SOUND 1

// An event of a clip, such as a footstep.
#define ANIMSTAGE_CUE_CLIP 2

// A change in the unit's life, such as `damaged`, `built` or `died`.
#define ANIMSTAGE_CUE_LIFE 3

// The remains have faded, and the unit can be despawned.
#define ANIMSTAGE_CUE_DONE 4

// Nothing, so no pose depends on measured time.
#define ANIMSTAGE_BUDGET_UNLIMITED 0

// The sum of every thread's time inside the frame.
#define ANIMSTAGE_BUDGET_CPU 1

// The calling thread's time from call to return.
#define ANIMSTAGE_BUDGET_WALL 2

// Playback crossed the event `name` of `clip`.
#define ANIMSTAGE_EVENT_CLIP 0

// `state` began. The state that an instance is spawned in is not announced.
#define ANIMSTAGE_EVENT_ENTERED 1

// `state` gave way to another, and may still be fading out.
#define ANIMSTAGE_EVENT_EXITED 2

// The one-shot that `layer` plays came to its end.
#define ANIMSTAGE_EVENT_FINISHED 3

// `window` opened on `layer`, or in the action over it. Exactly one end follows.
#define ANIMSTAGE_EVENT_WINDOW_BEGAN 4

// `window` closed: playback left it, or its state or its action was interrupted.
#define ANIMSTAGE_EVENT_WINDOW_ENDED 5

// `action` began `section`.
#define ANIMSTAGE_EVENT_SECTION_ENTERED 6

// `action` played to its end. Each action that starts is either finished or interrupted.
#define ANIMSTAGE_EVENT_ACTION_FINISHED 7

// `action` was stopped, or gave way to another, or its instance was despawned.
#define ANIMSTAGE_EVENT_ACTION_INTERRUPTED 8

// For a camera among the characters, and the default.
#define ANIMSTAGE_TIERS_ACTION 0

// For a camera above a battle.
#define ANIMSTAGE_TIERS_RTS 1

// Every instance in view asks for full quality, and only the budget demotes.
#define ANIMSTAGE_TIERS_OFF 2

// A joint's translation: 3 floats a value.
#define ANIMSTAGE_CHANNEL_TRANSLATION 0

// A joint's rotation: x, y, z and w.
#define ANIMSTAGE_CHANNEL_ROTATION 1

// A joint's scale: 3 floats a value.
#define ANIMSTAGE_CHANNEL_SCALE 2

// A morph's weight: 1 float a value.
#define ANIMSTAGE_CHANNEL_MORPH 3

// By straight lines, or for rotations by the shortest arc.
#define ANIMSTAGE_INTERPOLATION_LINEAR 0

// Each value holds until the next key.
#define ANIMSTAGE_INTERPOLATION_STEP 1

// A Hermite spline, with three values a key: in-tangent, value and out-tangent.
#define ANIMSTAGE_INTERPOLATION_CUBIC 2

// Blends.
#define ANIMSTAGE_SORT_BLEND 0

// Layers, lowest first.
#define ANIMSTAGE_SORT_LAYER 1

// States.
#define ANIMSTAGE_SORT_STATE 2

// Sockets, in the order that a pose has them.
#define ANIMSTAGE_SORT_SOCKET 3

// Actions.
#define ANIMSTAGE_SORT_ACTION 4

// An `AnimstageMat3x4`, of 48 bytes.
#define ANIMSTAGE_PALETTE_MATRIX 0

// An `AnimstageCompactTransform`, of 16 bytes. It cannot shear, mirror or scale unevenly.
#define ANIMSTAGE_PALETTE_COMPACT 1

// A `float`.
#define ANIMSTAGE_TYPE_FLOAT 0

// An `int32_t`.
#define ANIMSTAGE_TYPE_INT 1

// A `bool`.
#define ANIMSTAGE_TYPE_BOOL 2

// A `bool` that stays set until a transition uses it up.
#define ANIMSTAGE_TYPE_TRIGGER 3

// Three `float`s.
#define ANIMSTAGE_TYPE_VECTOR 4

// An `AnimstageTransform`.
#define ANIMSTAGE_TYPE_TRANSFORM 5

// 12 floats: three rows, as in `AnimstageMat3x4`.
#define ANIMSTAGE_LAYOUT_3X4 0

// 16 floats, column-major, with the translation in elements 12 to 14.
#define ANIMSTAGE_LAYOUT_4X4 1

// It did not.
#define ANIMSTAGE_OVERRUN_NONE 0

// Exempt instances and first poses, which cannot be put off, did not fit.
#define ANIMSTAGE_OVERRUN_REQUIRED 1

// A preemption, or a budget too small for the bookkeeping.
#define ANIMSTAGE_OVERRUN_OTHER 2

// It did not.
#define ANIMSTAGE_DEMOTION_NONE 0

// The budget holds it to every 2nd frame.
#define ANIMSTAGE_DEMOTION_HALF_RATE 1

// The budget holds it to every 4th frame.
#define ANIMSTAGE_DEMOTION_QUARTER_RATE 2

// The budget froze it. It takes turns with the others, or shows a shared pose.
#define ANIMSTAGE_DEMOTION_FROZEN 3

// It was due when time ran out, and goes early on the next frame.
#define ANIMSTAGE_DEMOTION_PUT_OFF 4

// The call did its work.
#define ANIMSTAGE_OK 0

// A pointer that is needed is null.
#define ANIMSTAGE_NULL_POINTER 1

// A value is not finite, is out of range, or does not fit the others.
#define ANIMSTAGE_INVALID 2

// A handle is stale, or belongs to something else.
#define ANIMSTAGE_BAD_HANDLE 3

// A buffer has too little room. The call's `count` says how much it needs.
#define ANIMSTAGE_SHORT_BUFFER 4

// Nothing has this name.
#define ANIMSTAGE_NOT_FOUND 5

// Several things have this name.
#define ANIMSTAGE_AMBIGUOUS 6

// A file could not be read.
#define ANIMSTAGE_IO 7

// A file is truncated or malformed.
#define ANIMSTAGE_MALFORMED 8

// The input is past a documented limit.
#define ANIMSTAGE_LIMIT 9

// The instance is out of view, or has not had its first frame.
#define ANIMSTAGE_NO_POSE 10

// The library has a bug. Destroy the object that the call was changing.
#define ANIMSTAGE_PANIC 11

// It shot `weapon`.
#define ANIMSTAGE_UNIT_EVENT_FIRED 0

// It died. Later events are ignored.
#define ANIMSTAGE_UNIT_EVENT_DIED 1

// It lost `damage`.
#define ANIMSTAGE_UNIT_EVENT_DAMAGED 2

// It began to work, playing `state` if that is not 0.
#define ANIMSTAGE_UNIT_EVENT_STARTED 3

// It stopped doing that.
#define ANIMSTAGE_UNIT_EVENT_STOPPED 4

// It reached `growth_stage`.
#define ANIMSTAGE_UNIT_EVENT_GREW 5

// `eye`, `forward`, `up`, `fov_y` and `aspect`.
#define ANIMSTAGE_PROJECTION_PERSPECTIVE 0

// `eye`, `forward`, `up`, `height` and `aspect`.
#define ANIMSTAGE_PROJECTION_ORTHOGRAPHIC 1

// `view_projection`.
#define ANIMSTAGE_PROJECTION_MATRIX 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Plays an action, a clip or a blend over a layer that allows actions. It interrupts the layer's
// running action, unless that has a higher priority; then `*started` is false and nothing changes.
// `options` and `started` may be null.
AnimstageStatus animstage_play_action(struct AnimstageStage *stage,
                                      AnimstageInstance instance,
                                      AnimstageAction action,
                                      const struct AnimstageActionOptions *options,
                                      bool *started);

// Interrupts `action` and fades it out, over `*fade` seconds, or with null over its own `fade_out`.
// `was_running` may be null.
AnimstageStatus animstage_stop_action(struct AnimstageStage *stage,
                                      AnimstageInstance instance,
                                      AnimstageAction action,
                                      const float *fade,
                                      bool *was_running);

// Fades `action` to the start of `section` now. `was_running` may be null.
AnimstageStatus animstage_jump_to_section(struct AnimstageStage *stage,
                                          AnimstageInstance instance,
                                          AnimstageAction action,
                                          AnimstageSection section,
                                          bool *was_running);

// Says what follows the section that `action` is in: another, the same to loop it, or 0 to end the
// action. `was_running` may be null.
AnimstageStatus animstage_set_next_section(struct AnimstageStage *stage,
                                           AnimstageInstance instance,
                                           AnimstageAction action,
                                           AnimstageSection section,
                                           bool *was_running);

// The action that runs over `layer`; 0 is the base layer.
AnimstageStatus animstage_action_playback(const struct AnimstageStage *stage,
                                          AnimstageInstance instance,
                                          AnimstageLayer layer,
                                          struct AnimstageActionPlayback *playback);

// Has the library take its memory from `allocator`, which is copied. Call it once, before any other
// call of the library; after the first allocation it is refused.
AnimstageStatus animstage_set_allocator(const struct AnimstageAllocator *allocator);

// One unit, in view or not.
AnimstageStatus animstage_units_appearance(const struct AnimstageStage *stage,
                                           AnimstageInstance unit,
                                           struct AnimstageAppearance *appearance);

// Lists every unit that has a pose to draw.
AnimstageStatus animstage_units_appearances(const struct AnimstageStage *stage,
                                            struct AnimstageAppearance *buffer,
                                            size_t capacity,
                                            size_t *count);

// Lists the numbers of the meshes to draw for a unit.
AnimstageStatus animstage_units_meshes(const struct AnimstageStage *stage,
                                       AnimstageInstance unit,
                                       uint32_t *buffer,
                                       size_t capacity,
                                       size_t *count);

// Lists how far each wheel has rolled since the unit was bound, in radians, in the file's order.
AnimstageStatus animstage_units_wheel_angles(const struct AnimstageStage *stage,
                                             AnimstageInstance unit,
                                             double *buffer,
                                             size_t capacity,
                                             size_t *count);

// Lists how far to scroll each track's texture, from 0 to 1.
AnimstageStatus animstage_units_track_offsets(const struct AnimstageStage *stage,
                                              AnimstageInstance unit,
                                              float *buffer,
                                              size_t capacity,
                                              size_t *count);

// Lists each turret's yaw on what carries it, in radians.
AnimstageStatus animstage_units_turret_angles(const struct AnimstageStage *stage,
                                              AnimstageInstance unit,
                                              float *buffer,
                                              size_t capacity,
                                              size_t *count);

// Where `socket` is in the world now, at full quality. It poses the unit on the calling thread.
AnimstageStatus animstage_units_socket(struct AnimstageStage *stage,
                                       AnimstageInstance unit,
                                       AnimstageSocket socket,
                                       struct AnimstageMat3x4 *matrix);

// Lists the cues of the last frame: those of the simulation's events by time, then those of clips.
AnimstageStatus animstage_units_cues(const struct AnimstageStage *stage,
                                     struct AnimstageCue *buffer,
                                     size_t capacity,
                                     size_t *count);

// The text behind a cue's name.
AnimstageStatus animstage_units_cue_name(const struct AnimstageStage *stage,
                                         AnimstageEventName cue,
                                         struct AnimstageText *name);

// Bakes a model file, or a definition file with all that it names. The bytes are the same on every
// platform, and come in one call of `writer`.
AnimstageStatus animstage_bake_file(const char *path,
                                    bool without_meshes,
                                    const struct AnimstageWriter *writer);

// As `animstage_bake_file`, for the model of `definition` alone, with no graph.
AnimstageStatus animstage_bake_model(const struct AnimstageDefinition *definition,
                                     bool without_meshes,
                                     const struct AnimstageWriter *writer);

// Allows a frame `seconds`, from the next one on. For a replay, this replaces the recorded budget.
AnimstageStatus animstage_set_budget(struct AnimstageStage *stage,
                                     AnimstageBudget budget,
                                     double seconds);

// Allows a frame `cpu_seconds` over all threads, and `wall_seconds` on the calling thread, from the
// next one on. A frame is over this budget if it is over either.
AnimstageStatus animstage_set_cpu_and_wall_budget(struct AnimstageStage *stage,
                                                  double cpu_seconds,
                                                  double wall_seconds);

// The limits on a frame, in seconds. A limit that is not set is infinite.
AnimstageStatus animstage_budget(const struct AnimstageStage *stage,
                                 double *cpu_seconds,
                                 double *wall_seconds);

// Measures frames by `clock`, which is copied, or with null by the machine's.
AnimstageStatus animstage_set_clock(struct AnimstageStage *stage,
                                    const struct AnimstageClock *clock);

// Starts a clip, blend or state. Its first events come with the next frame.
AnimstageStatus animstage_play(struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               const struct AnimstagePlay *play);

// Multiplies the speed of all that the instance plays: 0 pauses, and below 0 reverses.
AnimstageStatus animstage_set_speed(struct AnimstageStage *stage,
                                    AnimstageInstance instance,
                                    float speed);

// Moves what `layer` plays (0 for the base layer) to `seconds`, firing nothing on the way.
AnimstageStatus animstage_jump(struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               AnimstageLayer layer,
                               float seconds);

// As `animstage_jump`, but the events on the way come with the next frame.
AnimstageStatus animstage_scrub(struct AnimstageStage *stage,
                                AnimstageInstance instance,
                                AnimstageLayer layer,
                                float seconds);

// Where `layer` stands; 0 is the base layer.
AnimstageStatus animstage_playback(const struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   AnimstageLayer layer,
                                   struct AnimstagePlayback *playback);

// How far the base layer's clips carried the instance in the last step.
AnimstageStatus animstage_root_motion(const struct AnimstageStage *stage,
                                      AnimstageInstance instance,
                                      struct AnimstageRootMotion *motion);

// Slows or stops all of an instance's time, as for hit-stop: its clips, fades, actions and springs.
// `scale` goes from 0 to 100, and is 1 at first.
AnimstageStatus animstage_set_time_scale(struct AnimstageStage *stage,
                                         AnimstageInstance instance,
                                         float scale);

// Bends the root motion of the next `window` that is open, so that it ends with the instance at
// `position` (3 floats) in the world, and with the heading of `rotation` (4 floats) unless that is
// null. The host must apply all root motion from here on.
AnimstageStatus animstage_warp(struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               AnimstageWindow window,
                               const float *position,
                               const float *rotation);

// Forgets the target of `animstage_warp`.
AnimstageStatus animstage_cancel_warp(struct AnimstageStage *stage, AnimstageInstance instance);

// Lists the clips that `layer` (0 for the base layer) and its actions mix now.
AnimstageStatus animstage_mixed_clips(const struct AnimstageStage *stage,
                                      AnimstageInstance instance,
                                      AnimstageLayer layer,
                                      struct AnimstageWeightedClip *buffer,
                                      size_t capacity,
                                      size_t *count);

// Lists the windows that were open on any layer at the end of the last step.
AnimstageStatus animstage_open_windows(const struct AnimstageStage *stage,
                                       AnimstageInstance instance,
                                       AnimstageWindow *buffer,
                                       size_t capacity,
                                       size_t *count);

// Whether `window` was open on any layer at the end of the last step.
AnimstageStatus animstage_is_window_open(const struct AnimstageStage *stage,
                                         AnimstageInstance instance,
                                         AnimstageWindow window,
                                         bool *open);

// The value of `curve` now, blended by the weights of the clips. It is exact at every tier.
AnimstageStatus animstage_curve(const struct AnimstageStage *stage,
                                AnimstageInstance instance,
                                AnimstageCurve curve,
                                float *value);

// Writes what an instance plays, and why, as lines of text. It allocates, and is meant for tools.
AnimstageStatus animstage_describe(const struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   char *buffer,
                                   size_t capacity,
                                   size_t *count);

// Holds a morph at `*weight`, whatever clips and constraints say; null gives it back to them.
AnimstageStatus animstage_set_morph(struct AnimstageStage *stage,
                                    AnimstageInstance instance,
                                    uint32_t morph,
                                    const float *weight);

// Reads a definition file, and the model files that it names; or a baked file.
AnimstageStatus animstage_definition_load(const char *path,
                                          struct AnimstageDefinition **definition);

// Reads the bytes of a definition file, which errors call `name`. `files` supplies its models,
// and may be null if it names none.
AnimstageStatus animstage_definition_from_toml(const char *name,
                                               const void *bytes,
                                               size_t length,
                                               const struct AnimstageFiles *files,
                                               struct AnimstageDefinition **definition);

// Bakes a model into a definition with no states, whose instances play what they are told to.
AnimstageStatus animstage_definition_from_model(const struct AnimstageModelBuilder *builder,
                                                struct AnimstageDefinition **definition);

// As `animstage_definition_load`, for a file with a `[unit]` table.
AnimstageStatus animstage_definition_load_unit(const char *path,
                                               struct AnimstageDefinition **definition);

// As `animstage_definition_from_toml`, for a file with a `[unit]` table.
AnimstageStatus animstage_definition_from_unit_toml(const char *name,
                                                    const void *bytes,
                                                    size_t length,
                                                    const struct AnimstageFiles *files,
                                                    struct AnimstageDefinition **definition);

// Frees a definition. Stages that it was added to keep what they need of it.
AnimstageStatus animstage_definition_destroy(struct AnimstageDefinition *definition);

// Reads the bytes of a baked file. A baked model gives a definition with no states.
AnimstageStatus animstage_definition_from_baked(const void *bytes,
                                                size_t length,
                                                struct AnimstageDefinition **definition);

// As `animstage_definition_from_baked`, for a unit's file.
AnimstageStatus animstage_definition_from_baked_unit(const void *bytes,
                                                     size_t length,
                                                     struct AnimstageDefinition **definition);

// As `animstage_definition_load`, but makes a builder.
AnimstageStatus animstage_definition_builder_load(const char *path,
                                                  struct AnimstageDefinitionBuilder **builder);

// As `animstage_definition_from_toml`, but makes a builder. The bytes may be a baked file too.
AnimstageStatus animstage_definition_builder_read(const char *name,
                                                  const void *bytes,
                                                  size_t length,
                                                  const struct AnimstageFiles *files,
                                                  struct AnimstageDefinitionBuilder **builder);

// As `animstage_definition_from_model`, but makes a builder.
AnimstageStatus animstage_definition_builder_from_model(const struct AnimstageModelBuilder *model,
                                                        struct AnimstageDefinitionBuilder **builder);

// Frees a builder. Definitions that were made of it stay.
AnimstageStatus animstage_definition_builder_destroy(struct AnimstageDefinitionBuilder *builder);

// Has poses keep `outputs`.
AnimstageStatus animstage_definition_builder_keep(struct AnimstageDefinitionBuilder *builder,
                                                  const struct AnimstageOutputs *outputs);

// Chooses what a palette's entries are.
AnimstageStatus animstage_definition_builder_set_palette_format(struct AnimstageDefinitionBuilder *builder,
                                                                AnimstagePaletteFormat format);

// Makes a definition of what the builder has now.
AnimstageStatus animstage_definition_builder_build(const struct AnimstageDefinitionBuilder *builder,
                                                   struct AnimstageDefinition **definition);

// Lists the events of the last frame: those of scrubs, then the others by instance and time. They
// stay until the next frame, so a call with too short a buffer loses none.
AnimstageStatus animstage_events(const struct AnimstageStage *stage,
                                 struct AnimstageEvent *buffer,
                                 size_t capacity,
                                 size_t *count);

// Helps the frame that is running until it has no work to spare, and frees the ticket. Between
// frames it returns at once.
AnimstageStatus animstage_ticket_run(struct AnimstageTicket *ticket);

// Frees a ticket that will not be run, as when the job system shuts down.
AnimstageStatus animstage_ticket_drop(struct AnimstageTicket *ticket);

// Makes the allocations that this thread's first ticket would make inside a frame.
AnimstageStatus animstage_prepare_thread(void);

// Runs one frame: moves every instance on by `step` seconds, from 0 to 60, and poses those that
// matter and fit the budget. The calling thread works too.
AnimstageStatus animstage_update(struct AnimstageStage *stage, double step);

// As `animstage_update`, but the workers write each new private pose to `target`, at the pose's
// `offset`. That is typically a mapped upload buffer of `animstage_palette_bytes`. The stage keeps no
// palette of such a pose. Shared poses, and any that would end past `target`, stay with the stage.
AnimstageStatus animstage_update_into(struct AnimstageStage *stage,
                                      double step,
                                      void *target,
                                      size_t target_bytes);

// Runs the first phase of a frame, for a host whose physics or ray casts need this frame's joints.
// Events and root motion are complete, and poses lack foot IK, ragdolls and springs. Any call that
// neither steps nor restores the stage may follow, and then `animstage_finish_update` must.
AnimstageStatus animstage_begin_update(struct AnimstageStage *stage, double step);

// As `animstage_begin_update`, with the `target` of `animstage_update_into`.
AnimstageStatus animstage_begin_update_into(struct AnimstageStage *stage,
                                            double step,
                                            void *target,
                                            size_t target_bytes);

// Runs the second phase: completes the poses and publishes them. The budget and the report cover
// both phases, and not the host's time between them.
AnimstageStatus animstage_finish_update(struct AnimstageStage *stage);

// As `animstage_finish_update`, with the same `target` as `animstage_begin_update_into` had.
AnimstageStatus animstage_finish_update_into(struct AnimstageStage *stage,
                                             void *target,
                                             size_t target_bytes);

// Moves every instance on by `step` seconds, with the events and root motion of `animstage_update`,
// but poses nothing. It is for resimulating after a restore, and for servers.
AnimstageStatus animstage_advance(struct AnimstageStage *stage, double step);

// The sum of all steps so far, in seconds.
AnimstageStatus animstage_time(const struct AnimstageStage *stage, double *seconds);

// Adds an instance at `position` (3 floats), in the default state of each layer.
AnimstageStatus animstage_spawn(struct AnimstageStage *stage,
                                AnimstageKind kind,
                                const float *position,
                                AnimstageInstance *instance);

// Removes an instance, or unbinds a unit. Those attached to it go on by themselves.
AnimstageStatus animstage_despawn(struct AnimstageStage *stage, AnimstageInstance instance);

// Has `child` seen and posed on just the frames that `parent` is; with 0, lets it go on by itself.
AnimstageStatus animstage_attach(struct AnimstageStage *stage,
                                 AnimstageInstance child,
                                 AnimstageInstance parent);

// The kind that `instance` was spawned as. It fails if the instance is not alive.
AnimstageStatus animstage_kind(const struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               AnimstageKind *kind);

// A number for the host's own arrays. No two live instances of a stage have the same one, and a
// later instance may take it over. Each kind takes them in runs of 1,024. It reads only the
// handle, so it does not refuse a stale one.
AnimstageStatus animstage_instance_index(AnimstageInstance instance, uint32_t *index);

// As `animstage_attach`, but `child` rides on a `socket` of `parent`, and the `attachment` of each of
// its poses says where that is.
AnimstageStatus animstage_attach_to_socket(struct AnimstageStage *stage,
                                           AnimstageInstance child,
                                           AnimstageInstance parent,
                                           AnimstageSocket socket);

// Whether `instance` is alive on this stage.
AnimstageStatus animstage_contains(const struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   bool *alive);

// Registers `definition`, with memory for `capacity`.
AnimstageStatus animstage_add_kind(struct AnimstageStage *stage,
                                   const struct AnimstageDefinition *definition,
                                   const struct AnimstageCapacity *capacity,
                                   AnimstageKind *kind);

// Raises what is reserved for `kind` to at least `capacity`.
AnimstageStatus animstage_reserve(struct AnimstageStage *stage,
                                  AnimstageKind kind,
                                  const struct AnimstageCapacity *capacity);

// Swaps the definition of `kind` under its instances or units. Parameters, states, progress and
// handles carry over by name. Poses are absent until the next frame.
AnimstageStatus animstage_reload(struct AnimstageStage *stage,
                                 AnimstageKind kind,
                                 const struct AnimstageDefinition *definition);

// Gives `kind` another tier table, from the next frame on.
AnimstageStatus animstage_set_tiers(struct AnimstageStage *stage,
                                    AnimstageKind kind,
                                    AnimstageTiers tiers);

// Removes a kind that has no instances or units, and gives its memory back.
AnimstageStatus animstage_remove_kind(struct AnimstageStage *stage, AnimstageKind kind);

// Gives back the memory that the live instances do not need. It lowers what is reserved for each
// kind, and gives poses new offsets.
AnimstageStatus animstage_shrink_to_fit(struct AnimstageStage *stage);

// Makes an object for the definition that `kind` has now, with the clips that were added to it.
// For a kind of units it lacks the `[unit]` table, so look cues up in the definition that you loaded.
AnimstageStatus animstage_kind_definition(const struct AnimstageStage *stage,
                                          AnimstageKind kind,
                                          struct AnimstageDefinition **definition);

// Makes a set of all the clips of `definition`. The set does not keep its meshes.
AnimstageStatus animstage_clip_set_create(const struct AnimstageDefinition *definition,
                                          struct AnimstageClipSet **set);

// Makes a set of all the clips of a model file or a baked file.
AnimstageStatus animstage_clip_set_load(const char *path, struct AnimstageClipSet **set);

// Frees a set. Kinds that it was added to keep its clips.
AnimstageStatus animstage_clip_set_destroy(struct AnimstageClipSet *set);

// Adds the clips of `set` to `kind`. Whatever plays goes on, and handles stay valid. Look the new
// clips up in what `animstage_kind_definition` then gives.
AnimstageStatus animstage_add_clips(struct AnimstageStage *stage,
                                    AnimstageKind kind,
                                    const struct AnimstageClipSet *set);

// Undoes `animstage_add_clips`. An action that plays one of the set's clips is interrupted, and a
// layer that plays one goes back to its default state.
AnimstageStatus animstage_remove_clips(struct AnimstageStage *stage,
                                       AnimstageKind kind,
                                       const struct AnimstageClipSet *set);

// Makes a builder with nothing in it.
AnimstageStatus animstage_model_builder_create(struct AnimstageModelBuilder **builder);

// Imports a glTF, VRM, BVH or baked file, or in a build with `ANIMSTAGE_FBX` an FBX file.
// Every glTF node becomes the joint of the same number.
AnimstageStatus animstage_model_builder_load(const char *path,
                                             struct AnimstageModelBuilder **builder);

// Imports the bytes of a `.gltf` or `.glb` file. `files` may be null if it names no others.
AnimstageStatus animstage_model_builder_from_gltf(const void *bytes,
                                                  size_t length,
                                                  const struct AnimstageFiles *files,
                                                  struct AnimstageModelBuilder **builder);

// As `animstage_model_builder_load`, from a file's bytes. Its `name` tells the format where the bytes do
// not. With `source_units`, an FBX or a BVH file keeps its own units and axes. `files` may be null.
AnimstageStatus animstage_model_builder_read(const char *name,
                                             const void *bytes,
                                             size_t length,
                                             const struct AnimstageFiles *files,
                                             bool source_units,
                                             struct AnimstageModelBuilder **builder);

// Frees a builder. Definitions that were made of it stay.
AnimstageStatus animstage_model_builder_destroy(struct AnimstageModelBuilder *builder);

// Adds `count` joints. A root's parent is -1, and a parent may come after its children. `names`
// and any of its entries may be null.
AnimstageStatus animstage_model_builder_add_joints(struct AnimstageModelBuilder *builder,
                                                   const char *const *names,
                                                   const int32_t *parents,
                                                   const struct AnimstageTransform *rest_pose,
                                                   size_t count);

// Adds a skin of `count` joints, in the order that vertices number them. `name` may be null.
AnimstageStatus animstage_model_builder_add_skin(struct AnimstageModelBuilder *builder,
                                                 const char *name,
                                                 const uint32_t *joints,
                                                 const struct AnimstageMat3x4 *inverse_binds,
                                                 size_t count);

// Adds a morph weight for the mesh on `joint`. `name` may be null.
AnimstageStatus animstage_model_builder_add_morph(struct AnimstageModelBuilder *builder,
                                                  const char *name,
                                                  uint32_t joint,
                                                  float rest);

// Adds a mesh. With none, bounds are guessed from the lengths of the bones.
AnimstageStatus animstage_model_builder_add_mesh(struct AnimstageModelBuilder *builder,
                                                 const struct AnimstageMesh *mesh);

// Adds a clip of `count` tracks. It lasts `duration` seconds, or with 0 until its last key.
AnimstageStatus animstage_model_builder_add_clip(struct AnimstageModelBuilder *builder,
                                                 const char *name,
                                                 float duration,
                                                 const struct AnimstageTrack *tracks,
                                                 size_t count);

// Has the clip called `clip` fire an event whenever playback crosses `seconds`.
AnimstageStatus animstage_model_builder_add_event(struct AnimstageModelBuilder *builder,
                                                  const char *clip,
                                                  const char *name,
                                                  float seconds);

// Gives the clip called `clip` a window that is open from `start` to `end` seconds.
AnimstageStatus animstage_model_builder_add_window(struct AnimstageModelBuilder *builder,
                                                   const char *clip,
                                                   const char *name,
                                                   float start,
                                                   float end);

// Gives the clip called `clip` a curve. Its keys are those of a morph's `track`, whose `target` and
// `channel` are ignored.
AnimstageStatus animstage_model_builder_add_curve(struct AnimstageModelBuilder *builder,
                                                  const char *clip,
                                                  const char *name,
                                                  const struct AnimstageTrack *track);

// Says which way is up in model space, for root motion. `axis` is 3 floats, and is y at first.
AnimstageStatus animstage_model_builder_set_up_axis(struct AnimstageModelBuilder *builder,
                                                    const float *axis);

// Takes the travel of `joint` over the ground out of the clip called `clip`, and with `yaw` its
// turning too, and reports that as root motion.
AnimstageStatus animstage_model_builder_set_root_motion(struct AnimstageModelBuilder *builder,
                                                        const char *clip,
                                                        uint32_t joint,
                                                        bool yaw);

// Sets the error allowed in baking, as a fraction of the model's size from 1e-5 to 0.1.
AnimstageStatus animstage_model_builder_set_tolerance(struct AnimstageModelBuilder *builder,
                                                      float tolerance);

// The sizes of the model.
AnimstageStatus animstage_definition_model_info(const struct AnimstageDefinition *definition,
                                                struct AnimstageModelInfo *info);

// Lists the joints, by number.
AnimstageStatus animstage_definition_joints(const struct AnimstageDefinition *definition,
                                            struct AnimstageJointInfo *buffer,
                                            size_t capacity,
                                            size_t *count);

// Lists the morph weights, by number.
AnimstageStatus animstage_definition_morphs(const struct AnimstageDefinition *definition,
                                            struct AnimstageMorphInfo *buffer,
                                            size_t capacity,
                                            size_t *count);

// Lists the clips, in the order they were added.
AnimstageStatus animstage_definition_clips(const struct AnimstageDefinition *definition,
                                           struct AnimstageClipInfo *buffer,
                                           size_t capacity,
                                           size_t *count);

// Lists the skins, by number.
AnimstageStatus animstage_definition_skins(const struct AnimstageDefinition *definition,
                                           struct AnimstageSkinInfo *buffer,
                                           size_t capacity,
                                           size_t *count);

// Lists the meshes, by number.
AnimstageStatus animstage_definition_meshes(const struct AnimstageDefinition *definition,
                                            struct AnimstageMeshInfo *buffer,
                                            size_t capacity,
                                            size_t *count);

// Lists what was skipped or repaired in loading.
AnimstageStatus animstage_definition_warnings(const struct AnimstageDefinition *definition,
                                              struct AnimstageText *buffer,
                                              size_t capacity,
                                              size_t *count);

// Lists the joints of the definition's ragdoll, in the order of its bodies.
AnimstageStatus animstage_definition_ragdoll_joints(const struct AnimstageDefinition *definition,
                                                    uint32_t *buffer,
                                                    size_t capacity,
                                                    size_t *count);

// Lists the morphs of every expression, one expression after another.
AnimstageStatus animstage_definition_expressions(const struct AnimstageDefinition *definition,
                                                 struct AnimstageExpressionMorph *buffer,
                                                 size_t capacity,
                                                 size_t *count);

// Writes the states, transitions, blends and actions as text in Graphviz's DOT language.
AnimstageStatus animstage_definition_to_graphviz(const struct AnimstageDefinition *definition,
                                                 char *buffer,
                                                 size_t capacity,
                                                 size_t *count);

// Writes as lines of text what is probably a mistake in the graph: each state that no transition
// reaches, and each operation with no code.
AnimstageStatus animstage_definition_graph_warnings(const struct AnimstageDefinition *definition,
                                                    char *buffer,
                                                    size_t capacity,
                                                    size_t *count);

// The one clip called `name`.
AnimstageStatus animstage_definition_clip(const struct AnimstageDefinition *definition,
                                          const char *name,
                                          AnimstageClip *clip);

// The number of the one joint called `name`.
AnimstageStatus animstage_definition_joint(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           uint32_t *joint);

// The handle that events called `name` carry.
AnimstageStatus animstage_definition_event(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           AnimstageEventName *event);

// The blend space called `name`.
AnimstageStatus animstage_definition_blend(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           AnimstageBlend *blend);

// The layer called `name`. The first is called `base`.
AnimstageStatus animstage_definition_layer(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           AnimstageLayer *layer);

// The state called `name`.
AnimstageStatus animstage_definition_state(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           AnimstageState *state);

// The socket called `name`.
AnimstageStatus animstage_definition_socket(const struct AnimstageDefinition *definition,
                                            const char *name,
                                            AnimstageSocket *socket);

// The handle that a unit's cues called `name` carry.
AnimstageStatus animstage_definition_cue(const struct AnimstageDefinition *definition,
                                         const char *name,
                                         AnimstageEventName *cue);

// The number of a unit's module called `name`.
AnimstageStatus animstage_definition_module(const struct AnimstageDefinition *definition,
                                            const char *name,
                                            uint32_t *number);

// The text behind a clip event's name.
AnimstageStatus animstage_definition_event_name(const struct AnimstageDefinition *definition,
                                                AnimstageEventName event,
                                                struct AnimstageText *name);

// The name of a state.
AnimstageStatus animstage_definition_state_name(const struct AnimstageDefinition *definition,
                                                AnimstageState state,
                                                struct AnimstageText *name);

// The action called `name`.
AnimstageStatus animstage_definition_action(const struct AnimstageDefinition *definition,
                                            const char *name,
                                            AnimstageAction *action);

// The section of `action` that is called `name`.
AnimstageStatus animstage_definition_section(const struct AnimstageDefinition *definition,
                                             AnimstageAction action,
                                             const char *name,
                                             AnimstageSection *section);

// The handle of the windows called `name`.
AnimstageStatus animstage_definition_window(const struct AnimstageDefinition *definition,
                                            const char *name,
                                            AnimstageWindow *window);

// The handle of the curves called `name`.
AnimstageStatus animstage_definition_curve(const struct AnimstageDefinition *definition,
                                           const char *name,
                                           AnimstageCurve *curve);

// The name of an action, or of the clip or the blend that it is.
AnimstageStatus animstage_definition_action_name(const struct AnimstageDefinition *definition,
                                                 AnimstageAction action,
                                                 struct AnimstageText *name);

// The name of a window.
AnimstageStatus animstage_definition_window_name(const struct AnimstageDefinition *definition,
                                                 AnimstageWindow window,
                                                 struct AnimstageText *name);

// Lists everything of one `sort` that the definition has.
AnimstageStatus animstage_definition_names(const struct AnimstageDefinition *definition,
                                           AnimstageSort sort,
                                           struct AnimstageNamed *buffer,
                                           size_t capacity,
                                           size_t *count);

// Lists the sections of `action`, in order.
AnimstageStatus animstage_definition_sections(const struct AnimstageDefinition *definition,
                                              AnimstageAction action,
                                              struct AnimstageNamed *buffer,
                                              size_t capacity,
                                              size_t *count);

// Gives the operation that the file calls `name` its `code`. Both `code` and `user` must stay valid while
// any definition that is built afterwards exists, or any kind that has such a definition.
AnimstageStatus animstage_definition_builder_set_operation(struct AnimstageDefinitionBuilder *builder,
                                                           const char *name,
                                                           AnimstageOperationCallback code,
                                                           void *user);

// The transform of `joint` within its parent.
AnimstageStatus animstage_editor_local(const struct AnimstagePoseEditor *editor,
                                       uint32_t joint,
                                       struct AnimstageTransform *transform);

// Sets the transform of `joint` within its parent. A transform that is not finite is ignored.
AnimstageStatus animstage_editor_set_local(struct AnimstagePoseEditor *editor,
                                           uint32_t joint,
                                           const struct AnimstageTransform *transform);

// The matrix of `joint` in model space, with the changes so far.
AnimstageStatus animstage_editor_matrix(const struct AnimstagePoseEditor *editor,
                                        uint32_t joint,
                                        struct AnimstageMat3x4 *matrix);

// The weight of `morph`.
AnimstageStatus animstage_editor_morph(const struct AnimstagePoseEditor *editor,
                                       uint32_t morph,
                                       float *weight);

// Sets the weight of `morph`. A weight that is not finite is ignored.
AnimstageStatus animstage_editor_set_morph(struct AnimstagePoseEditor *editor,
                                           uint32_t morph,
                                           float weight);

// Stores input number `input` in `value`, which points to a float, a vector or a transform, as
// `value_type` says. A curve, an int and a bool are read as floats. Inputs do not carry their types, so
// reading one as another type gives a meaningless value.
AnimstageStatus animstage_editor_input(const struct AnimstagePoseEditor *editor,
                                       uint32_t input,
                                       AnimstageType value_type,
                                       void *value);

// Where each output of `definition` lies within a pose.
AnimstageStatus animstage_definition_pose_layout(const struct AnimstageDefinition *definition,
                                                 struct AnimstagePoseLayout *layout);

// The size of the address space that all poses lie in. A renderer keeps a GPU buffer of that size,
// copies each frame's changes to it, and draws an instance from its pose's `offset`.
AnimstageStatus animstage_palette_bytes(const struct AnimstageStage *stage, size_t *bytes);

// Lists what the last frame changed, with neighbouring poses merged.
AnimstageStatus animstage_palette_changes(const struct AnimstageStage *stage,
                                          struct AnimstagePaletteRange *buffer,
                                          size_t capacity,
                                          size_t *count);

// Lists every pose, for a new GPU buffer or a host that has missed a frame. It allocates.
AnimstageStatus animstage_palette_ranges(const struct AnimstageStage *stage,
                                         struct AnimstagePaletteRange *buffer,
                                         size_t capacity,
                                         size_t *count);

// As `animstage_palette_bytes`, on the frame that `reader` holds.
AnimstageStatus animstage_snapshot_palette_bytes(const struct AnimstageSnapshotReader *reader,
                                                 size_t *bytes);

// Lists all that changed since the frame that was held before, however many lie between.
AnimstageStatus animstage_snapshot_palette_changes(const struct AnimstageSnapshotReader *reader,
                                                   struct AnimstagePaletteRange *buffer,
                                                   size_t capacity,
                                                   size_t *count);

// As `animstage_palette_ranges`, on the frame that `reader` holds.
AnimstageStatus animstage_snapshot_palette_ranges(const struct AnimstageSnapshotReader *reader,
                                                  struct AnimstagePaletteRange *buffer,
                                                  size_t capacity,
                                                  size_t *count);

// The parameter called `name`, which must hold `value_type`.
AnimstageStatus animstage_definition_parameter(const struct AnimstageDefinition *definition,
                                               const char *name,
                                               AnimstageType value_type,
                                               AnimstageParameter *parameter);

// Lists the parameters.
AnimstageStatus animstage_definition_parameters(const struct AnimstageDefinition *definition,
                                                struct AnimstageParameterInfo *buffer,
                                                size_t capacity,
                                                size_t *count);

// Sets a float. Transitions see a parameter at the start of the next step.
AnimstageStatus animstage_set_float(struct AnimstageStage *stage,
                                    AnimstageInstance instance,
                                    AnimstageParameter parameter,
                                    float value);

// Sets an int.
AnimstageStatus animstage_set_int(struct AnimstageStage *stage,
                                  AnimstageInstance instance,
                                  AnimstageParameter parameter,
                                  int32_t value);

// Sets a bool.
AnimstageStatus animstage_set_bool(struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   AnimstageParameter parameter,
                                   bool value);

// Sets a vector of 3 floats.
AnimstageStatus animstage_set_vector(struct AnimstageStage *stage,
                                     AnimstageInstance instance,
                                     AnimstageParameter parameter,
                                     const float *value);

// Sets a transform.
AnimstageStatus animstage_set_transform(struct AnimstageStage *stage,
                                        AnimstageInstance instance,
                                        AnimstageParameter parameter,
                                        const struct AnimstageTransform *value);

// Sets a trigger, until a transition uses it up.
AnimstageStatus animstage_fire(struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               AnimstageParameter parameter);

// Sets one parameter on many instances, from an array of `value_type`.
AnimstageStatus animstage_set_all(struct AnimstageStage *stage,
                                  AnimstageParameter parameter,
                                  AnimstageType value_type,
                                  const AnimstageInstance *instances,
                                  const void *values,
                                  size_t count);

// Stores the value of a parameter in `value`, which points to a `value_type`.
AnimstageStatus animstage_get(const struct AnimstageStage *stage,
                              AnimstageInstance instance,
                              AnimstageParameter parameter,
                              AnimstageType value_type,
                              void *value);

// Makes a sender that can queue `capacity` values between two frames.
AnimstageStatus animstage_sender_create(struct AnimstageStage *stage,
                                        size_t capacity,
                                        struct AnimstageSender **sender);

// Frees a sender. What it has queued still arrives.
AnimstageStatus animstage_sender_destroy(struct AnimstageSender *sender);

// Queues a value for the start of the next frame, whose report counts those that it refuses.
AnimstageStatus animstage_sender_set(const struct AnimstageSender *sender,
                                     AnimstageInstance instance,
                                     AnimstageParameter parameter,
                                     AnimstageType value_type,
                                     const void *value);

// Binds the model of `model` to the skeleton of `body`.
AnimstageStatus animstage_part_create(const struct AnimstageDefinition *body,
                                      const struct AnimstageDefinition *model,
                                      struct AnimstagePart **part);

// Frees a part.
AnimstageStatus animstage_part_destroy(struct AnimstagePart *part);

// Fills the part's `palette` and `morph_weights` from the pose of `instance`, its body. Their lengths
// are those of the part's own model; a `morph_count` of 0 leaves the weights out.
AnimstageStatus animstage_part_pose(const struct AnimstageStage *stage,
                                    AnimstageInstance instance,
                                    const struct AnimstagePart *part,
                                    struct AnimstageMat3x4 *palette,
                                    size_t palette_length,
                                    float *morph_weights,
                                    size_t morph_count);

// As `animstage_part_pose`, on the frame that `reader` holds.
AnimstageStatus animstage_snapshot_part_pose(const struct AnimstageSnapshotReader *reader,
                                             AnimstageInstance instance,
                                             const struct AnimstagePart *part,
                                             struct AnimstageMat3x4 *palette,
                                             size_t palette_length,
                                             float *morph_weights,
                                             size_t morph_count);

// Fills `states` with the place and the velocity that each of `joints` has now at full quality, to
// start a ragdoll with. It poses the instance on the calling thread, outside the budget.
AnimstageStatus animstage_exact_joints(struct AnimstageStage *stage,
                                       AnimstageInstance instance,
                                       const uint32_t *joints,
                                       struct AnimstageJointState *states,
                                       size_t count);

// In exact mode, exact and recalled sockets and joints have the same bits on every platform. It is off
// at first, and changes no drawn pose.
AnimstageStatus animstage_set_exact_mode(struct AnimstageStage *stage,
                                         bool on);

// Gives an instance's ragdoll the place of each of its `animstage_definition_ragdoll_joints` in world
// space. They stay there until the next call, or until the ragdoll is released.
AnimstageStatus animstage_set_ragdoll(struct AnimstageStage *stage,
                                      AnimstageInstance instance,
                                      const struct AnimstageTransform *bodies,
                                      size_t count);

// Fades from the ragdoll's last pose to what the instance plays, over `seconds`.
AnimstageStatus animstage_release_ragdoll(struct AnimstageStage *stage,
                                          AnimstageInstance instance,
                                          float seconds);

// What to draw for `instance` after the last frame.
AnimstageStatus animstage_pose(const struct AnimstageStage *stage,
                               AnimstageInstance instance,
                               struct AnimstagePose *pose);

// Lists every instance that has a pose, by index.
AnimstageStatus animstage_poses(const struct AnimstageStage *stage,
                                struct AnimstagePose *buffer,
                                size_t capacity,
                                size_t *count);

// Copies the palette of `pose` into the caller's floats, and decodes one that is compact. `capacity` and
// `count` are in matrices. The stage has no palette of a pose that it wrote to the host's memory, so
// `*count` is then 0.
AnimstageStatus animstage_copy_palette(const struct AnimstagePose *pose,
                                       AnimstageLayout layout,
                                       float *buffer,
                                       size_t capacity,
                                       size_t *count);

// Where `socket` is in the pose that is drawn, in model space.
AnimstageStatus animstage_socket(const struct AnimstageStage *stage,
                                 AnimstageInstance instance,
                                 AnimstageSocket socket,
                                 struct AnimstageMat3x4 *matrix);

// Where `socket` is now at full quality, in view or not. It poses the instance on the calling
// thread, outside the budget.
AnimstageStatus animstage_exact_socket(struct AnimstageStage *stage,
                                       AnimstageInstance instance,
                                       AnimstageSocket socket,
                                       struct AnimstageMat3x4 *matrix);

// Sends the zones and plots of every stage to `profiler`, which is copied. Call it once, before making
// stages: one that exists already has no zones. The library starts no profiler of its own.
AnimstageStatus animstage_set_profiler(const struct AnimstageProfiler *profiler);

// Starts writing all that a replay needs to run the stage's frames again. `writer` is copied, and is
// used until the recording stops or the stage is destroyed. `note` is for the host's own use.
AnimstageStatus animstage_start_recording(struct AnimstageStage *stage,
                                          const struct AnimstageWriter *writer,
                                          const char *note);

// Ends the recording. If writing failed at any frame, this call returns that error, and the frames before
// the failure can still be replayed.
AnimstageStatus animstage_stop_recording(struct AnimstageStage *stage);

// Makes a stage that plays a recording. Its events, poses and reports can be read, and its budget set.
// `reader` is copied, and is used until the stage is destroyed. `settings` may be null, and their
// `tick_rate` is ignored.
AnimstageStatus animstage_replay_create(const struct AnimstageStageSettings *settings,
                                        const struct AnimstageReader *reader,
                                        struct AnimstageStage **stage);

// Supplies a `definition` for the recorded kinds, since a recording holds no definitions.
AnimstageStatus animstage_replay_offer(struct AnimstageStage *stage,
                                       const struct AnimstageDefinition *definition);

// Plays one frame and checks its digest, or sets `*played` to false if no whole frame is left.
// `ANIMSTAGE_NOT_FOUND` says that a definition is lacking: offer it, and call this again. Any other
// failure ends the replay.
AnimstageStatus animstage_replay_step(struct AnimstageStage *stage, bool *played);

// The note that the recording was started with, and whether it has turned out to lack its end.
AnimstageStatus animstage_replay_info(const struct AnimstageStage *stage,
                                      struct AnimstageText *note,
                                      bool *is_truncated);

// What the last frame did.
AnimstageStatus animstage_report(const struct AnimstageStage *stage,
                                 struct AnimstageFrameReport *report);

// How the last frame treated `instance`.
AnimstageStatus animstage_instance_report(const struct AnimstageStage *stage,
                                          AnimstageInstance instance,
                                          struct AnimstageInstanceReport *report);

// Lists the jobs of the last frame in order, each with its time summed over threads.
AnimstageStatus animstage_job_times(const struct AnimstageStage *stage,
                                    struct AnimstageJobSpan *buffer,
                                    size_t capacity,
                                    size_t *count);

// Lists the pieces of work in the last frame, for drawing a timeline.
AnimstageStatus animstage_job_spans(const struct AnimstageStage *stage,
                                    struct AnimstageJobSpan *buffer,
                                    size_t capacity,
                                    size_t *count);

// Lists how far each joint of the drawn pose is from its exact place, as a fraction of the screen's
// height. There is one figure for each matrix of the palette. The call is for tuning a budget: it
// allocates, and poses the instance on the calling thread.
AnimstageStatus animstage_joint_errors(const struct AnimstageStage *stage,
                                       AnimstageInstance instance,
                                       float *buffer,
                                       size_t capacity,
                                       size_t *count);

// Writes all the logic as a list of bytes: the clock, and every instance or unit with its handle, place,
// parameters, states, fades, actions and windows. The bytes are the same on every platform. The call
// allocates only for a save that is larger than any before.
AnimstageStatus animstage_save(const struct AnimstageStage *stage,
                               void *buffer,
                               size_t capacity,
                               size_t *count);

// Takes the logic back, or forward, to what `animstage_save` wrote. From there the same calls give the
// same handles, events and root motion. The stage must have a kind for each definition that has
// instances in the save.
AnimstageStatus animstage_restore(struct AnimstageStage *stage,
                                  const void *saved,
                                  size_t length);

// As `animstage_restore`, for a save from before the definitions were patched. Everything is matched
// by name, and `dropped`, which may be null, hears of what had no match.
AnimstageStatus animstage_restore_by_name(struct AnimstageStage *stage,
                                          const void *saved,
                                          size_t length,
                                          AnimstageDroppedCallback dropped,
                                          void *user);

// A hash of the logic, for peers to compare. It is cheap enough for every frame.
AnimstageStatus animstage_digest(const struct AnimstageStage *stage, uint64_t *digest);

// As `animstage_save`, for the logic, the position and the scale of one instance.
AnimstageStatus animstage_save_instance(const struct AnimstageStage *stage,
                                        AnimstageInstance instance,
                                        void *buffer,
                                        size_t capacity,
                                        size_t *count);

// Gives `instance` what `animstage_save_instance` wrote. The saved instance may be of any stage, but
// must have had the same definition.
AnimstageStatus animstage_restore_instance(struct AnimstageStage *stage,
                                           AnimstageInstance instance,
                                           const void *saved,
                                           size_t length);

// The stage's time when a save was made, and the `position` (3 floats) that `instance` had then. The
// save is of the stage or of that instance. Recalling changes nothing, and is for lag compensation.
// A save of a whole stage of units cannot be recalled.
AnimstageStatus animstage_recall(struct AnimstageStage *stage,
                                 const void *saved,
                                 size_t length,
                                 AnimstageInstance instance,
                                 double *seconds,
                                 float *position);

// What `animstage_exact_socket` would have given when a save was made.
AnimstageStatus animstage_recall_socket(struct AnimstageStage *stage,
                                        const void *saved,
                                        size_t length,
                                        AnimstageInstance instance,
                                        AnimstageSocket socket,
                                        struct AnimstageMat3x4 *matrix);

// What `animstage_exact_joints` would have given when a save was made.
AnimstageStatus animstage_recall_joints(struct AnimstageStage *stage,
                                        const void *saved,
                                        size_t length,
                                        AnimstageInstance instance,
                                        const uint32_t *joints,
                                        struct AnimstageJointState *states,
                                        size_t count);

// Writes as text the first instance and field in which two saves differ. The text is empty if their
// digests are equal.
AnimstageStatus animstage_first_difference(const void *first,
                                           size_t first_length,
                                           const void *second,
                                           size_t second_length,
                                           char *buffer,
                                           size_t capacity,
                                           size_t *count);

// As `animstage_first_difference`, for saves of stages of units.
AnimstageStatus animstage_units_first_difference(const void *first,
                                                 size_t first_length,
                                                 const void *second,
                                                 size_t second_length,
                                                 char *buffer,
                                                 size_t capacity,
                                                 size_t *count);

// Starts publishing every frame for one other thread, in place of any earlier reader. Each kind
// then reserves four times its pose buffers, and it fails if the system refuses those.
AnimstageStatus animstage_snapshot_reader_create(struct AnimstageStage *stage,
                                                 struct AnimstageSnapshotReader **reader);

// Frees a reader.
AnimstageStatus animstage_snapshot_reader_destroy(struct AnimstageSnapshotReader *reader);

// Takes the newest finished frame, without waiting, and gives its number: 0 before the first.
AnimstageStatus animstage_snapshot_latest(struct AnimstageSnapshotReader *reader, uint64_t *frame);

// The pose that `instance` had on the frame that is held. It is absent if it was not alive.
AnimstageStatus animstage_snapshot_pose(const struct AnimstageSnapshotReader *reader,
                                        AnimstageInstance instance,
                                        struct AnimstagePose *pose);

// Lists every instance that had a pose on that frame.
AnimstageStatus animstage_snapshot_poses(const struct AnimstageSnapshotReader *reader,
                                         struct AnimstagePose *buffer,
                                         size_t capacity,
                                         size_t *count);

// Lists what differs from the frame that was held before, however many lie between: new poses,
// and absent ones for those lost. Where an index was taken over, only its new instance is listed.
AnimstageStatus animstage_snapshot_changes(const struct AnimstageSnapshotReader *reader,
                                           struct AnimstagePose *buffer,
                                           size_t capacity,
                                           size_t *count);

// Where `socket` was on that frame, in model space.
AnimstageStatus animstage_snapshot_socket(const struct AnimstageSnapshotReader *reader,
                                          AnimstageInstance instance,
                                          AnimstageSocket socket,
                                          struct AnimstageMat3x4 *matrix);

// Makes a stage with the default budget. `settings` may be null.
AnimstageStatus animstage_stage_create(const struct AnimstageStageSettings *settings,
                                       struct AnimstageStage **stage);

// Frees a stage. Its tickets, senders and snapshot reader stay safe to use.
AnimstageStatus animstage_stage_destroy(struct AnimstageStage *stage);

// Lists what went wrong when the stage's own pool started, such as a thread that the system would not
// pin. The stage works all the same.
AnimstageStatus animstage_pool_warnings(const struct AnimstageStage *stage,
                                        struct AnimstageText *buffer,
                                        size_t capacity,
                                        size_t *count);

// Runs the next frames on the executor or the pool that `settings` give. Their `tick_rate` is ignored.
AnimstageStatus animstage_set_executor(struct AnimstageStage *stage,
                                       const struct AnimstageStageSettings *settings);

// Makes every instance a task of its own and wakes every thread on every frame. It is several times
// slower, and is here to be compared against.
AnimstageStatus animstage_set_naive_scheduling(struct AnimstageStage *stage, bool on);

// The name of the instruction set in use, such as `avx2`. By default it is the fastest that the machine has.
AnimstageStatus animstage_instruction_set(const struct AnimstageStage *stage,
                                          struct AnimstageText *name);

// Runs the kernels on the instruction set called `name`. Every machine has `scalar`.
AnimstageStatus animstage_set_instruction_set(struct AnimstageStage *stage, const char *name);

// Why this thread's last failed call failed. It is never null, and the next failure replaces it.
const char *animstage_last_error(void);

// Registers a unit's `definition`, with memory for `capacity` units of it.
AnimstageStatus animstage_units_add_kind(struct AnimstageStage *stage,
                                         const struct AnimstageDefinition *definition,
                                         size_t capacity,
                                         AnimstageKind *kind);

// Adds a unit for `entity`, as it is at `tick`. The number comes back in cues, and seeds the
// unit's variety. The unit is an instance, and `animstage_despawn` unbinds it.
AnimstageStatus animstage_units_bind(struct AnimstageStage *stage,
                                     AnimstageKind kind,
                                     uint64_t entity,
                                     uint32_t tick,
                                     const struct AnimstageUnitSnapshot *snapshot,
                                     AnimstageInstance *unit);

// Gives units their state at `tick`. One that is left out stays as it is.
AnimstageStatus animstage_units_sync(struct AnimstageStage *stage,
                                     uint32_t tick,
                                     const AnimstageInstance *instances,
                                     const struct AnimstageUnitSnapshot *snapshots,
                                     size_t count);

// Tells what happened at `tick`. Each event takes effect when a frame reaches it.
AnimstageStatus animstage_units_post(struct AnimstageStage *stage,
                                     uint32_t tick,
                                     const AnimstageInstance *instances,
                                     const struct AnimstageUnitEvent *events,
                                     size_t count);

// Runs one frame, at the moment `tick` of the simulation: the tick before the last one synced, plus
// the fraction of a tick that has passed since.
AnimstageStatus animstage_units_update(struct AnimstageStage *stage, double tick);

// As `animstage_units_update`, with the `target` of `animstage_update_into`.
AnimstageStatus animstage_units_update_into(struct AnimstageStage *stage,
                                            double tick,
                                            void *target,
                                            size_t target_bytes);

// As `animstage_units_update`, with the same cues, but poses nothing.
AnimstageStatus animstage_units_advance(struct AnimstageStage *stage, double tick);

// Fits the module of this `number`, with its meshes and weapons. Units start with the first.
AnimstageStatus animstage_units_set_module(struct AnimstageStage *stage,
                                           AnimstageInstance unit,
                                           uint32_t number);

// Sets the cameras, up to 64. With none, as at first, every instance is in view.
AnimstageStatus animstage_set_views(struct AnimstageStage *stage,
                                    const struct AnimstageView *views,
                                    size_t count);

// Says that the cameras jumped, so that the next frame chooses tiers afresh.
AnimstageStatus animstage_camera_cut(struct AnimstageStage *stage);

// While on, every instance is posed on every frame at full quality, whatever the budget.
AnimstageStatus animstage_set_preview(struct AnimstageStage *stage, bool on);

// Moves instances. Each position is 3 floats, `stride` bytes after the one before; a `stride` of
// 0 means side by side.
AnimstageStatus animstage_set_positions(struct AnimstageStage *stage,
                                        const AnimstageInstance *instances,
                                        const float *positions,
                                        size_t stride,
                                        size_t count);

// Turns instances in the world, by quaternions of 4 floats in x, y, z, w order, laid out as positions
// are. Only targets in the world, foot IK, springs, ragdolls and warps need this.
AnimstageStatus animstage_set_rotations(struct AnimstageStage *stage,
                                        const AnimstageInstance *instances,
                                        const float *rotations,
                                        size_t stride,
                                        size_t count);

// Hides instances from the cameras, for occlusion or fog of war, or shows them again.
AnimstageStatus animstage_set_hidden(struct AnimstageStage *stage,
                                     const AnimstageInstance *instances,
                                     const bool *hidden,
                                     size_t count);

// Gives instances the host's own significance: above 0 is in view, 0 is out of it, and below 0
// goes back to the cameras.
AnimstageStatus animstage_set_significance(struct AnimstageStage *stage,
                                           const AnimstageInstance *instances,
                                           const float *significance,
                                           size_t count);

// Moves an instance in a jump: its next pose is made at once, and has no motion from the last.
AnimstageStatus animstage_teleport(struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   const float *position);

// Says how much larger than its model the host draws an instance.
AnimstageStatus animstage_set_scale(struct AnimstageStage *stage,
                                    AnimstageInstance instance,
                                    float scale);

// Multiplies an instance's significance.
AnimstageStatus animstage_set_bias(struct AnimstageStage *stage,
                                   AnimstageInstance instance,
                                   float bias);

// Holds an instance at one row of its tier table while it is in view; -1 lets it go.
AnimstageStatus animstage_force_tier(struct AnimstageStage *stage,
                                     AnimstageInstance instance,
                                     int32_t tier);

// An exempt instance is posed on every frame at full quality, seen or not and whatever the budget.
AnimstageStatus animstage_set_exempt(struct AnimstageStage *stage,
                                     AnimstageInstance instance,
                                     bool exempt);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ANIMSTAGE_H */
