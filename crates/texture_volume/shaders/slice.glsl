// One slice of the volume, texel for texel.
uniform sampler3D volume;
uniform float slice;
out vec4 color;

void main() { color = texelFetch(volume, ivec3(gl_FragCoord.xy, slice), 0); }
