/* Forks as if another thread were in the middle of a registration. */
#include <graphsignal/probe.h>

#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    graphsignal_probe_register("parent", GRAPHSIGNAL_COUNTER, NULL, NULL, 0);
    graphsignal_probe_reader_attach()->reg_lock = 1;
    if (fork() == 0) {
        alarm(20);
        return !graphsignal_probe_register("child", GRAPHSIGNAL_COUNTER, NULL, NULL, 0);
    }
    int status = -1;
    wait(&status);
    return status != 0;
}
