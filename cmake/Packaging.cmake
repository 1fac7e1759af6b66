# `cmake --install` gives the programs, their completions and the manual. The .deb adds the service.

include(GNUInstallDirs)

install(TARGETS otiumd otiumctl COMPONENT programs)
install(FILES README.md TYPE DOC COMPONENT programs)
install(FILES ${OTIUM_PRICE_TABLE_LICENSE} TYPE DOC COMPONENT programs)
install(DIRECTORY docs examples TYPE DOC COMPONENT programs PATTERN __pycache__ EXCLUDE)

# otiumctl writes each script straight to its place, so that two installs from one build cannot collide.
function(otium_install_completion shell folder name)
  set(folder "\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATADIR}/${folder}")
  install(CODE "file(MAKE_DIRECTORY \"\$ENV{DESTDIR}${folder}\")
                execute_process(COMMAND \"$<TARGET_FILE:otiumctl>\" completion ${shell}
                                OUTPUT_FILE \"\$ENV{DESTDIR}${folder}/${name}\" COMMAND_ERROR_IS_FATAL ANY)
                list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"${folder}/${name}\")"
          COMPONENT programs)
endfunction()

otium_install_completion(bash bash-completion/completions otiumctl)
otium_install_completion(zsh zsh/vendor-completions _otiumctl)
otium_install_completion(fish fish/vendor_completions.d otiumctl.fish)

install(FILES packaging/deb/otium.service DESTINATION lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES packaging/deb/otium.yaml DESTINATION /etc/otium COMPONENT service EXCLUDE_FROM_ALL)

# For `pip install` of the source: pyproject.toml names this component.
install(TARGETS otiumd otiumctl DESTINATION otium/bin COMPONENT python EXCLUDE_FROM_ALL)
if(SKBUILD)
  install(FILES ${OTIUM_PRICE_TABLE_LICENSE} DESTINATION ${SKBUILD_METADATA_DIR}/licenses
          COMPONENT python EXCLUDE_FROM_ALL)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_COMPONENTS_ALL programs service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Otium project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS poppler-utils)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/packaging/deb/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
