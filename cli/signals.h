/*
 * Signals, as the control of a record, stat or trace that runs on the main thread. Once the run has
 * begun, they end it rather than the process.
 */
#pragma once

#include "base/error.h"
#include "record/target/control.h"

MUST_USE struct sift_error *signals_open(struct control *signals);
void signals_destroy(struct control *signals);
