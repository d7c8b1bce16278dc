/* console.h: a command's standard output. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "base/text.h"

/* COLUMNS, else the terminal's width, else one that suits a file. */
size_t console_width(void);
/* Writes and clears the text. Says what is wrong and returns false. */
bool console_write(struct text *text);

#endif
