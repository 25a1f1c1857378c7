/* SPDX-License-Identifier: BSD-3-Clause */
/* For the files that hold our declarations against Slurm's source. Include it first. */
#ifndef SLURM_SOURCE_CHECK_H
#define SLURM_SOURCE_CHECK_H

#define MAJOR_IN_SYSMACROS 1
#define SLURM_COMPAT_LAYOUTS_ONLY
#include "slurm/compat.h"

#include "src/common/env.h"
#include "src/common/read_config.h"
#include "src/common/slurm_opt.h"
#include "src/common/xstring.h"
#include "src/slurmctld/slurmctld.h"
#include "src/slurmd/slurmd/slurmd.h"
#if SLURM_AT_LEAST(23, 2)
#include "src/interfaces/gres.h"
#else
#include "src/common/gres.h"
#endif

#define MEMBER(type, name) (((type *)NULL)->name)
#define SAME(ours, theirs) _Static_assert((ours) == (theirs), #theirs " has changed")
#define SAME_MEMBER(ours, theirs, name)                                                            \
    _Static_assert(offsetof(struct ours, name) == offsetof(theirs, name) &&                        \
                       sizeof(MEMBER(struct ours, name)) == sizeof(MEMBER(theirs, name)),          \
                   #theirs "." #name " has changed")
#define HAS_TYPE(thing, type) __builtin_types_compatible_p(__typeof__(thing), type)
#define SAME_TYPE(thing, type) _Static_assert(HAS_TYPE(thing, type), #thing " has changed")

#endif
