// A glossy tube along a trefoil knot. It has LENGTH x GIRTH squares.
#ifdef VERTEX
out vec3 normal, matt;

vec3 tumbled(vec3 v) {
  v.xy = turned(v.xy, 0.25 * time);
  v.xz = turned(v.xz, 0.55 * sin(0.4 * time));
  v.yz = turned(v.yz, 0.35 * cos(0.3 * time));
  return v;
}

vec3 knot(float t) {
  return vec3((1.9 + 0.85 * cos(3.0 * t)) * vec2(cos(2.0 * t), sin(2.0 * t)), 0.95 * sin(3.0 * t));
}

void main() {
  int square = gl_VertexID / 6;
  ivec2 point = ivec2(square / GIRTH, square % GIRTH) + ivec2(corner(gl_VertexID));
  // The last ring is the first again, to the bit, so the tube has no crack.
  vec2 angles = TAU * vec2(point % ivec2(LENGTH, GIRTH)) / vec2(LENGTH, GIRTH);
  vec3 along = normalize(knot(angles.x + 0.01) - knot(angles.x - 0.01));
  vec3 side = normalize(cross(along, vec3(0.0, 0.0, 1.0)));
  vec3 outward = cos(angles.y) * side + sin(angles.y) * cross(along, side);
  vec3 position = tumbled(knot(angles.x) + 0.46 * outward);

  normal = tumbled(outward);
  gl_Position = projected(position);

  // Soft light changes slowly, so once for each vertex is enough.
  vec3 paint = vec3(0.46, 0.36, 0.52) + vec3(0.44, 0.28, 0.36) * cos(angles.x + vec3(0.0, 2.6, 3.9));
  float rim = 1.0 - abs(dot(normal, normalize(EYE - position)));
  matt = 0.22 * paint + rim * rim * rim * vec3(0.22, 0.16, 0.34);
  for (int i = 0; i < LIGHTS; ++i) {
    matt += 0.55 * TINTS[i] * paint * max(dot(normal, normalize(light_position(i) - position)), 0.0);
  }
}
#else
in vec3 normal, matt;
out vec4 color;

// Where the surface faces one of these ways, it mirrors a distant lamp.
const mat3 MIRRORS = mat3(normalize(vec3(0.45, 0.4, 1.0)), normalize(vec3(-0.6, 0.25, 1.0)),
                          normalize(vec3(0.1, -0.6, 1.0)));

void main() {
  vec3 glints = max(normalize(normal) * MIRRORS, 0.0);
  for (int i = 0; i < 8; ++i) glints *= glints;
  // A float texture would keep values over 1, and the blur is defined on bytes.
  color = vec4(clamp(matt + 1.5 * mat3(TINTS[0], TINTS[1], TINTS[2]) * glints, 0.0, 1.0), 1.0);
}
#endif
