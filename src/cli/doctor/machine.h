/* machine.h: the checks that need no run. */
#ifndef CLI_DOCTOR_MACHINE_H
#define CLI_DOCTOR_MACHINE_H

#include "cli/doctor/check.h"

check_function check_driver;
check_function check_gpus;
check_function check_nvml;
check_function check_injection;
check_function check_port;

#endif
