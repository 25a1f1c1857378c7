/* SPDX-License-Identifier: BSD-3-Clause */
/* What a request matches on the nodes of one class. */
#ifndef MATCH_CLASS_MATCH_H
#define MATCH_CLASS_MATCH_H

#include "match/node_class.h"
#include "request/request.h"

struct class_match {
    unsigned types;          /* the set whose every unit meets the request */
    unsigned discrete_types; /* those of them that hold no integrated card */
    unsigned matching_units; /* also where no type selects them alone */
    bool host_device;        /* a host device meets it, which needs no GRES */
};

/* card_meets says for each card of the class whether it meets the request. */
struct class_match node_class_match(const struct node_class *class,
                                    const struct sycldev_request *request, const bool *card_meets,
                                    const struct settings *settings);
/* Whether units that no token describes meet a request, judged by their GRES type alone. */
bool gres_type_meets(const struct gres_type *type, const struct sycldev_request *request,
                     const struct settings *settings);
/* Whether two devices from tokens agree in all that a term can test, but for their platforms. */
bool devices_have_same_values(const struct sycldev_device *a, const struct sycldev_device *b);

#endif
