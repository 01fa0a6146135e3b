// The volume as a solid block. Each pixel sends out rays, and reads the texel where they hit.
uniform sampler3D volume;
uniform vec2 angles;  // around the upright axis, and up from the level
uniform vec3 kept;    // how many texels of each axis are not cut away
uniform vec2 pixels;
out vec4 color;

vec2 turned(vec2 v, float angle) { return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * v; }

vec3 from_view(vec3 v) {
  v.yz = turned(v.yz, -angles.y);
  v.xz = turned(v.xz, angles.x);
  return v;
}

// How far along the ray it enters and leaves a box. It misses if it would leave first.
vec2 crossing(vec3 eye, vec3 ray, vec3 low, vec3 high) {
  vec3 a = (low - eye) / ray, b = (high - eye) / ray, near = min(a, b), far = max(a, b);
  return vec2(max(near.x, max(near.y, near.z)), min(far.x, min(far.y, far.z)));
}

// Whether a point on the whole cube's surface is on one of its edges.
bool on_edge(vec3 point) { return dot(step(0.988, abs(point)), vec3(1.0)) > 1.5; }

vec3 trace(vec2 place) {
  vec3 eye = from_view(vec3(0.0, 0.0, 7.0)), ray = from_view(normalize(vec3(place, -3.7)));
  vec3 size = vec3(textureSize(volume, 0)), high = 2.0 * kept / size - 1.0;
  vec2 whole = crossing(eye, ray, vec3(-1.0), vec3(1.0)), solid = crossing(eye, ray, vec3(-1.0), high);

  const vec3 WIRE = vec3(0.80, 0.83, 0.92);
  if (whole.x < whole.y && on_edge(eye + whole.x * ray)) return WIRE;
  if (solid.x < solid.y) {
    vec3 point = eye + solid.x * ray, inset = min(point + 1.0, high - point);
    vec3 normal = -sign(ray) * step(inset, min(inset.yzx, inset.zxy));
    float light = 0.62 + 0.42 * dot(normal, from_view(normalize(vec3(-0.3, 0.55, 0.8))));
    vec3 texel = clamp(0.5 * (point + 1.0) * size, vec3(0.0), kept - 1.0);
    // The kernels write blue first.
    return light * texelFetch(volume, ivec3(texel), 0).bgr;
  }
  if (whole.x < whole.y && on_edge(eye + whole.y * ray)) return 0.5 * WIRE;
  return mix(vec3(0.20, 0.22, 0.30), vec3(0.04, 0.04, 0.07), smoothstep(0.0, 1.7, length(place)));
}

void main() {
  // Four rays to a pixel smooth the edges. Row 0 is the top.
  vec3 sum = vec3(0.0);
  for (int i = 0; i < 4; ++i) {
    vec2 pixel = gl_FragCoord.xy + turned(vec2(0.375, 0.125), 1.5707963 * float(i));
    sum += trace((2.0 * pixel - pixels) * vec2(1.0, -1.0) / min(pixels.x, pixels.y));
  }
  color = vec4(sum / 4.0, 1.0);
}
