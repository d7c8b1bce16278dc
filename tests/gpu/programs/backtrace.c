/* Preloaded, it prints where a program has crashed, which a rare crash may show only once. */
#include <execinfo.h>
#include <signal.h>
#include <unistd.h>

#define DEPTH 64

/* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): the process is lost anyway. */
static void on_crash(int number)
{
    void *frames[DEPTH];
    backtrace_symbols_fd(frames, backtrace(frames, DEPTH), STDERR_FILENO);
    signal(number, SIG_DFL);
}
/* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */

__attribute__((constructor)) static void install(void)
{
    void *frame;
    backtrace(&frame, 1); /* The first call loads the unwinder. */
    signal(SIGSEGV, on_crash);
}
