/*
 * size_class.h: groups a kernel's launches by their number of blocks, once it has no room for more
 * shapes. A program's warm-up can use that room up, and one row for all the rest would mix launches
 * that differ a thousandfold in time.
 */
#ifndef LEDGER_SIZE_CLASS_H
#define LEDGER_SIZE_CLASS_H

#include "ledger/ledger.h"

/* A power of two. With four, the sizes in a class differ by less than a quarter. */
#define SIZE_CLASSES_PER_DOUBLING 4

/* All zeros if the grid is unknown. */
static inline union ledger_detail size_class_of(const union ledger_detail *shape)
{
    const uint32_t *grid = shape->kernel_shape.grid;
    uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2], width = 1;
    union ledger_detail size = { .words = { 0 } };
    if (!blocks)
        return size;
    while ((blocks - 1) / 2 / SIZE_CLASSES_PER_DOUBLING >= width)
        width *= 2;
    size.kernel_size.fewest_blocks = (blocks - 1) / width * width + 1;
    size.kernel_size.most_blocks = size.kernel_size.fewest_blocks + width - 1;
    return size;
}

#endif
