typedef struct { Point radius; MEMBERS } NAME;

INLINE HELD read_within_NAME(NAME w, int dx, int dy, int dz, int* fault) {
    return READ;
}

INLINE HELD read_NAME(NAME w, int dx, int dy, int dz, int* fault) {
    dx = within(dx, w.radius.x, fault), dy = within(dy, w.radius.y, fault), dz = within(dz, w.radius.z, fault);
    return read_within_NAME(w, dx, dy, dz, fault);
}
