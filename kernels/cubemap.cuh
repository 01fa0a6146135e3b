// The direction that points at (s, t) on a face, where both run from -1 to 1 with the texel's column
// and row. The signs are fixed by the hardware: a cubemap is a box seen from inside.
__device__ float3 direction(int face, float s, float t) {
  switch (face) {
    case 0: return {1, -t, -s};    // +X
    case 1: return {-1, -t, s};    // -X
    case 2: return {s, 1, t};      // +Y
    case 3: return {s, -1, -t};    // -Y
    case 4: return {s, -t, 1};     // +Z
    default: return {-s, -t, -1};  // -Z
  }
}
