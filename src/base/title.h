/* title.h: what ps and pkill see of a helper process that was forked without exec. */
#ifndef BASE_TITLE_H
#define BASE_TITLE_H

/* First thing in main(): moves the arguments out of the memory that holds the title. */
void title_prepare(int argc, char **argv);
/* The title is `name`, then the words (NULL for none), as far as the old arguments left room. */
void title_set(const char *name, char *const *words);

#endif
