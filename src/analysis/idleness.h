/* idleness.h: the findings on why a GPU idles. Each adds its evidence, or nothing. */
#ifndef ANALYSIS_IDLENESS_H
#define ANALYSIS_IDLENESS_H

#include "analysis/summary.h"

/* A smaller copy takes as long from pinned memory. */
#define SMALL_COPY_BYTES (32 << 10)

void find_launch_bound(const struct summary *summary, struct text *evidence);
void find_idle_gaps(const struct summary *summary, struct text *evidence);
void find_pageable_copies(const struct summary *summary, struct text *evidence);

/* The shares of the time that mending each could win at most. NaN if unknown. */
double gain_by_fewer_launches(const struct summary *summary);
double gain_by_closing_gaps(const struct summary *summary);
double gain_by_pinning(const struct summary *summary);
/* Of all the time in which the GPU neither works nor copies. */
double gain_by_no_idleness(const struct summary *summary);

/* Adds to evidence, if there is some, that our own tracing may be the cause. */
void admit_overhead(const struct summary *summary, struct text *evidence);
/* In all gaps but start-up's. Light mode gives a lower bound, of all the time. NaN if unknown. */
double idle_share(const struct summary *summary);
/* The busy share of the steady steps, else of the time without start-up. NaN if unknown. */
double working_share(const struct summary *summary);
/* How long one GPU was under way. */
double active_ns(const struct summary *summary);
double mean_long_gap_ns(const struct summary *summary);
/* The launches outside graphs, and the replays. */
double launches_of(const struct summary *summary);
/* Of the GPU time. */
double graphs_share(const struct summary *summary);
/* Whether it is a server whose idleness may be its start, or half of it a lack of requests. */
bool may_lack_requests(const struct summary *summary);
/* Whether the steps' idle time falls in a model's own calls, and is little for each launch. */
bool idles_while_launching(const struct summary *summary);
/* Whether a data loader's workers ran flat out for as long as the GPU had work. */
bool loaders_are_the_limit(const struct summary *summary);
/* The busy share plus its margin. NaN if unknown, or if much of the work may lack a time. */
double busy_share_at_most(const struct summary *summary);

#endif
