#pragma once

#define PERFSIFT_VERSION "0.1.0"
