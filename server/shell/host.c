#include "shell/host.h"

#include <pthread.h>

#include "base/memory.h"

/* Two, so that one slow disk or picture does not hold up every join. */
enum { BLOCKING_THREADS = 2 };

struct sb_host {
    uv_loop_t *loop;
    sb_server *server;
    sb_pool *workers, *blockers;
    uv_timer_t timer;
    uv_async_t wake;
    pthread_mutex_t lock; /* Guards the finished errands. */
    sb_errand *finished, **finished_end;
};

static void run_errand(sb_job *job, sb_executor *executor) {
    sb_errand *errand = SB_CONTAINER(job, sb_errand, job);
    sb_host *host = errand->host;
    errand->began_ns = sb_clock_now_ns();
    errand->work(errand, executor);
    errand->ended_ns = sb_clock_now_ns();
    errand->next = NULL;
    pthread_mutex_lock(&host->lock);
    *host->finished_end = errand;
    host->finished_end = &errand->next;
    pthread_mutex_unlock(&host->lock);
    uv_async_send(&host->wake);
}

static void submit(void *context, sb_errand *errand) {
    sb_host *host = context;
    errand->host = host;
    errand->job.run = run_errand;
    sb_pool_submit(errand->blocks ? host->blockers : host->workers, &errand->job);
}

static void finish_errands(uv_async_t *wake) {
    sb_host *host = wake->data;
    pthread_mutex_lock(&host->lock);
    sb_errand *errand = host->finished;
    host->finished = NULL;
    host->finished_end = &host->finished;
    pthread_mutex_unlock(&host->lock);
    for (sb_errand *next; errand; errand = next) {
        next = errand->next;
        sb_server_finish(host->server, errand, sb_clock_now_ns());
    }
}

static void destroy(sb_host *host) {
    sb_pool_free(host->workers);
    sb_pool_free(host->blockers);
    sb_server_free(host->server);
    sb_free(host);
}

sb_host *sb_host_new(uv_loop_t *loop, const sb_config *config, sb_error *error) {
    sb_host *host = sb_alloc(1, sizeof *host);
    if (!host || !(host->server = sb_server_new(config, submit, host, sb_clock_now_ns()))) {
        sb_free(host);
        sb_fail_memory(error);
        return NULL;
    }
    host->workers = sb_pool_new(config->threads, error);
    host->blockers = host->workers ? sb_pool_new(BLOCKING_THREADS, error) : NULL;
    if (!host->blockers) {
        destroy(host);
        return NULL;
    }
    host->loop = loop;
    host->finished_end = &host->finished;
    pthread_mutex_init(&host->lock, NULL);
    uv_timer_init(loop, &host->timer);
    uv_async_init(loop, &host->wake, finish_errands);
    host->wake.data = host;
    return host;
}

sb_server *sb_host_server(const sb_host *host) {
    return host->server;
}

/* A timer that is already due runs before the loop waits, and must not let it wait. */
static void end_turn(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

void sb_host_turn(sb_host *host) {
    uint64_t next_ns = sb_server_poll(host->server, sb_clock_now_ns());
    uv_update_time(host->loop);
    uint64_t now_ns = sb_clock_now_ns();
    uint64_t wait_ms = (next_ns - SB_MIN(now_ns, next_ns) + SB_MILLISECOND - 1) / SB_MILLISECOND;
    uv_timer_start(&host->timer, end_turn, wait_ms, 0);
    uv_run(host->loop, UV_RUN_ONCE);
}

void sb_host_free(sb_host *host) {
    /* A worker may still be on its way out of uv_async_send. */
    sb_pool_free(host->workers);
    sb_pool_free(host->blockers);
    host->workers = host->blockers = NULL;
    uv_close((uv_handle_t *)&host->timer, NULL);
    uv_close((uv_handle_t *)&host->wake, NULL);
    uv_run(host->loop, UV_RUN_DEFAULT);
    pthread_mutex_destroy(&host->lock);
    destroy(host);
}
