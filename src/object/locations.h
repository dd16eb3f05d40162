#ifndef PERCH_OBJECT_LOCATIONS_H
#define PERCH_OBJECT_LOCATIONS_H

#include "base/vec.h"
#include "profile/model.h"

/* What is at one address: inlined functions, innermost first, and then the real one. */
typedef VEC(struct profile_location) location_vec;

#endif
