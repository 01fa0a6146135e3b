// A picture of the target's own size and type, texel for texel.
uniform sampler2D picture;
out vec4 color;

void main() { color = texelFetch(picture, ivec2(gl_FragCoord.xy), 0); }
