/* SPDX-License-Identifier: BSD-3-Clause */
/* For the files that hold our declarations against Slurm's source. Include it first. */
#ifndef SLURM_SOURCE_CHECK_H
#define SLURM_SOURCE_CHECK_H

#define MAJOR_IN_SYSMACROS 1
#define SLURM_COMPAT_LAYOUTS_ONLY

/* Slurm declares the same constants, so here ours are called OUR_NAME. */
#define GRES_CONF_HAS_MULT OUR_GRES_CONF_HAS_MULT
#define GRES_CONF_HAS_FILE OUR_GRES_CONF_HAS_FILE
#define GRES_CONF_HAS_TYPE OUR_GRES_CONF_HAS_TYPE
#define GRES_CONF_COUNT_ONLY OUR_GRES_CONF_COUNT_ONLY
#define GRES_CONF_EXPLICIT OUR_GRES_CONF_EXPLICIT
#define GRES_CONF_GLOBAL_INDEX OUR_GRES_CONF_GLOBAL_INDEX
#define GRES_INTERNAL_FLAG_VERBOSE OUR_GRES_INTERNAL_FLAG_VERBOSE
#define DEV_TYPE_CHAR OUR_DEV_TYPE_CHAR
#include "slurm/compat.h"
#undef GRES_CONF_HAS_MULT
#undef GRES_CONF_HAS_FILE
#undef GRES_CONF_HAS_TYPE
#undef GRES_CONF_COUNT_ONLY
#undef GRES_CONF_EXPLICIT
#undef GRES_CONF_GLOBAL_INDEX
#undef GRES_INTERNAL_FLAG_VERBOSE
#undef DEV_TYPE_CHAR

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
