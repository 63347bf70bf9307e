/* Gives the terminal back if we crash or run out of memory, when nothing else can run any more. */
#pragma once

/* Notes the terminal's modes, before they are changed. */
void rescue_prepare(int fd);
/* `farewell` is what must be written to stdout besides. */
void rescue_arm(const char *farewell);
/* Puts the modes back. */
void rescue_disarm(void);
