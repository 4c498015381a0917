// Processes that crash, as their parents learn of it. A parent may ignore that, and exit with 0.
#include "observers.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>

// A signal handler may be waiting, so this takes no memory.
static void note_signal(int number) {
    if (number != SIGSEGV && number != SIGBUS && number != SIGILL && number != SIGFPE &&
        number != SIGABRT && number != SIGTRAP)
        return;
    char line[] = "{\"event\":\"child-crashed\",\"signal\":  }\n";
    char *const digits = line + sizeof line - sizeof "  }\n";
    digits[0] = number >= 10 ? '0' + number / 10 : ' ';
    digits[1] = '0' + number % 10;
    rocsmith_append(line, sizeof line - 1);
}

int noting_crash(int status) {
    if (status != -1 && WIFSIGNALED(status))
        note_signal(WTERMSIG(status));
    return status;
}

EXPORT pid_t wait4(pid_t which, int *status, int options, struct rusage *usage) {
    int own;
    status = status ?: &own;
    const pid_t child = NEXT(wait4)(which, status, options, usage);
    if (child > 0)
        noting_crash(*status);
    return child;
}

EXPORT pid_t wait3(int *status, int options, struct rusage *usage) {
    return wait4(-1, status, options, usage);
}

EXPORT pid_t waitpid(pid_t which, int *status, int options) {
    return wait4(which, status, options, NULL);
}

EXPORT pid_t wait(int *status) { return wait4(-1, status, 0, NULL); }

EXPORT int waitid(idtype_t kind, id_t which, siginfo_t *info, int options) {
    const int result = NEXT(waitid)(kind, which, info, options);
    if (result == 0 && info && (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED))
        note_signal(info->si_status);
    return result;
}

EXPORT int pclose(FILE *pipe) { return noting_crash(NEXT(pclose)(pipe)); }

// A signal handler cannot look a symbol up, so these calls, which the kernel refuses, do it now.
__attribute__((constructor)) static void find_definitions(void) {
    const int error = errno;
    wait4(-1, NULL, -1, NULL);
    waitid(P_ALL, 0, NULL, 0);
    errno = error;
}
