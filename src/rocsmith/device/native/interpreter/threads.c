// The threads that help with a launch. One launch is advanced at a time.
#include "interpreter.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t offered = PTHREAD_COND_INITIALIZER, finished = PTHREAD_COND_INITIALIZER;
static void (*task)(Grid *);
static Grid *shared_grid;
static unsigned threads, vacancies, helping;

static void *help(void *unused) {
    pthread_mutex_lock(&lock);
    while (true) {
        while (!vacancies)
            pthread_cond_wait(&offered, &lock);
        --vacancies;
        ++helping;
        pthread_mutex_unlock(&lock);
        task(shared_grid);
        pthread_mutex_lock(&lock);
        if (!--helping)
            pthread_cond_signal(&finished);
    }
    return NULL;
}

static void offer(void (*work)(Grid *), Grid *grid, unsigned helpers) {
    LOCK(lock);
    while (threads < helpers && start_thread(help))
        ++threads;
    task = work;
    shared_grid = grid;
    vacancies = helpers;
    for (unsigned i = 0; i < helpers; ++i)
        pthread_cond_signal(&offered);
}

void work_together(void (*work)(Grid *), Grid *grid, unsigned helpers) {
    offer(work, grid, helpers);
    work(grid);
    LOCK(lock);
    vacancies = 0;
    while (helping)
        pthread_cond_wait(&finished, &lock);
}
