/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What Slurm's options for GRES gpu come to at a site whose GPUs are GRES sycl. Slurm ties most of
 * them to the name "gpu", so they are put in terms of nodes and tasks. Each int result is 0, or -1
 * with the option to use, where there is no exact equal.
 *
 * In each size, nodes is 0 unless it is the exact number.
 */
#ifndef JOB_GPU_OPTIONS_H
#define JOB_GPU_OPTIONS_H

#include "job/counts.h"

/* Turns the count of that scope, if there is one, into a count for each node. */
int gpu_count_to_per_node(struct counts *counts, enum count_scope scope, struct job_size size,
                          sycldev_error *error);

/* --ntasks-per-gpu: completes the counts from the tasks, or the tasks from the counts. */
int gpu_apply_ntasks(struct counts *counts, struct job_size *size, uint64_t ntasks_per_gpu,
                     sycldev_error *error);
/* Whether a new job needs the second form below: beside several tasks, --mincpus grants no CPU. */
bool gpu_cpus_go_to_tasks(const struct counts *counts, struct job_size size);
/* --cpus-per-gpu as --mincpus or as --cpus-per-task, and --mem-per-gpu as --mem. */
int gpu_cpus_per_node(const struct counts *counts, struct job_size size, uint64_t cpus_per_gpu,
                      uint64_t *cpus, sycldev_error *error);
int gpu_cpus_per_task(const struct counts *counts, struct job_size size, uint64_t cpus_per_gpu,
                      uint64_t *cpus, sycldev_error *error);
int gpu_mem_per_node(const struct counts *counts, struct job_size size, uint64_t mem_per_gpu,
                     uint64_t *mem, sycldev_error *error);

/* Slurm's binding of GRES gpu hides the other tasks' cards from the driver too. */
void gpu_bind_with_mask(struct job_request *request, struct bind_option usual);
/*
 * For a Slurm that binds no GRES but gpu: puts --gpu-bind, which may be NULL, or the binding that
 * the other options imply, into the request. usual is the binding that would hold otherwise.
 */
int gpu_bind_in_request(struct job_request *request, const char *gpu_bind, uint64_t gpus_per_task,
                        uint64_t ntasks_per_gpu, struct bind_option usual,
                        const struct settings *settings, sycldev_error *error);
/* A tres_bind with sycl for gpu, for the caller to free. NULL without memory. */
char *gpu_list_rename(const char *list);

/* In a text of "KEY=VALUE" words, which may be NULL, a key's value, or else an empty span. */
struct span gpu_words_find(const char *words, const char *key);

#endif
