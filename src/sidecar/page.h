/* page.h: the files of the live page, which cmake/Page.cmake takes from web/. */
#ifndef SIDECAR_PAGE_H
#define SIDECAR_PAGE_H

struct page_file {
    const char *path; /* NULL ends the table. */
    const char *content_type;
    const char *text;
};

extern const struct page_file page_files[];

#endif
