/* commands.h: the subcommands. Each gets the words after its name and returns the exit status. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

int command_run(char **words);
int command_report(char **words);
int command_diff(char **words);
int command_record(char **words);
int command_trace(char **words);
int command_top(char **words);
int command_mode(char **words);
int command_pause(char **words);
int command_resume(char **words);
int command_doctor(char **words);

#endif
