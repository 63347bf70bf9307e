/* What the recorder and the reader both know about a JVM's JIT map. */
#pragma once

/* It is written this much at a time, so one that is under way has a multiple of this size. */
#define JVM_WRITE_BYTES 4096
/* The recorder's copy, by pid: another user's map is believed only while its process lives. */
#define JIT_MAP_COPY_FORMAT "/tmp/perfsift-%u.map"
