/* `perfsift doctor`: what this kernel and user can do, found by trying. */
#pragma once

#include "base/out.h"

void doctor_print(struct out *out);
