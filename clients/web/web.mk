# The browser UI, as the C source that defines tsp_web_page. Every variant of the build shares the
# bundle in clients/web/generated.
WEB := clients/web

# Only what bundling needs, unless the tools for testing were there.
$(WEB)/node_modules/.package-lock.json: $(WEB)/package-lock.json
	cd $(WEB) && npm ci $(if $(wildcard $(@D)/.bin/tsc),,--omit=dev) --prefer-offline --loglevel=error >/dev/null

# The folders are prerequisites too, so that removing a file is noticed.
$(WEB)/generated/page.c: $(WEB)/node_modules/.package-lock.json $(WEB)/bundle.ts protos/rpc.proto \
  $(shell find $(WEB)/src)
	cd $(WEB) && node_modules/.bin/esbuild bundle.ts --bundle --platform=node --external:esbuild | node

$(BUILD)/generated/page.c: $(WEB)/generated/page.c server/http/page.h
	@mkdir -p $(@D)
	cp $< $@

$(BUILD)/generated/no_page.c: server/http/page.h
	@mkdir -p $(@D)
	printf '#include "$<"\nconst tsp_page tsp_web_page = {0};\n' > $@
