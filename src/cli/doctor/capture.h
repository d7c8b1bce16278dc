/* capture.h: runs a program for its output. */
#ifndef CLI_DOCTOR_CAPTURE_H
#define CLI_DOCTOR_CAPTURE_H

#include "base/text.h"

/* Adds the start of its stdout and stderr. Returns the wait status, or -1 if it did not start. */
int capture_run(char *const *command, struct text *output);

#endif
