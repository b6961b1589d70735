/* What a load test is asked to do, and what one trial of it finds. */
#pragma once

#include "load/percentiles.h"
#include "net/address.h"
#include "platform/options.h"

#define SB_LOAD_PROGRAM "skyburst load"

typedef enum { SB_VARY_PARTICLES, SB_VARY_VIEWERS } sb_load_axis;

/* Each is NAN when it was not given. */
typedef struct {
    double min_rate_hz, max_skipped_percent, max_latency_ms, max_tick_ms, max_bytes;
} sb_load_limits;

typedef struct {
    const char *address; /* NULL starts a server for each trial. */
    const char *scene;   /* NULL joins the room that is there. */
    sb_bytes source;     /* The scene's file, for a server that cannot read it; or empty. */
    sb_list assets;      /* Likewise, the sb_asset that it names. */
    bool starts_show;    /* It would wait for a person or a date. */
    sb_texts settings;
    int64_t particles; /* -1 leaves the scene's own. */
    int64_t threads;   /* 0 leaves the server's own. */

    int64_t viewers, players, stallers, verifiers;
    sb_encoding encoding;
    int64_t max_particles;
    bool acks;
    double seconds;
    double ramp_seconds, settle_seconds; /* NAN picks one. */
    sb_load_limits limits;
} sb_load_plan;

/* A figure that could not be measured is NAN. Counts are doubles so that one table prints all. */
typedef struct {
    char room[SB_ROOM_NAME_BYTES + 1], scene[SB_ROOM_NAME_BYTES + 1];
    double asked_particles, most_askable; /* The scene's setting, and its greatest value. */
    double particles, peak_particles;     /* Alive: the mean and the most. */
    double dropped_particles;             /* Births that the room had no place for. */
    double viewers, players, stallers, absent, reconnections;
    double seconds, join_seconds, settle_seconds;

    double target_hz, rate_hz;
    double frames, skipped_frames, skipped_percent;
    double bytes_per_particle, megabits_per_second;
    sb_percentiles tick_ms, latency_ms;
    sb_percentiles behind_ms; /* From the first client's getting a tick until each other's. */

    double decoded_frames, damaged_frames, compared_frames, mismatched_frames;
    double server_cpu_percent, server_memory_mib;
    double own_cpu_percent, own_busy_percent;
    bool bottleneck; /* The tester could not have taken more. */
    bool interrupted;

    sb_error absence; /* Why the last viewer that is absent is. */
    sb_error miss;    /* Set by sb_load_judge; empty when all held. */
} sb_load_result;
