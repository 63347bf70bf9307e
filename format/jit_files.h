/* Where the recorder leaves, and the reader finds, a JIT map that would be refused in its place. */
#pragma once

/* Of a pid. Another user's map is believed only while the process shows whose it is. */
#define JIT_MAP_COPY_FORMAT "/tmp/perfsift-%u.map"
