title: Kernel Spectra and Clustering
author: The spectral_lib authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build, build, notebooks, "**.ipynb_checkpoints"]

# Set url to the GitHub address of your copy, and the Binder and Colab buttons appear.
repository:
  url: ""
  branch: main

execute:
  # A cache would keep old numbers after a change to the library.
  execute_notebooks: force
  timeout: 600
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

bibtex_bibfiles: [book/references.bib]

html:
  home_page_in_navbar: true
  extra_footer: Text and figures under CC BY 4.0, code under the MIT licence.

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: kernel-spectra.tex

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - numpydoc
    - sphinx_proof
    - sphinx_exercise
    - sphinx-mathjax-offline
  local_extensions:
    tools.layout_extension: .
    tools.library_extension: .
    tools.print_extension: .
    tools.site_extension: .
  config:
    nb_execution_raise_on_error: true
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    # The copy button takes an example's code, without its prompts and output.
    copybutton_prompt_text: '>>> ?|\.\.\.(?: |$)'
    copybutton_prompt_is_regexp: true
    numpydoc_show_class_members: false
    autodoc_typehints: none
    autodoc_member_order: bysource
    bibtex_reference_style: round
    bibtex_default_style: plain
    math_numfig: true
    html_use_index: false
    html_domain_indices: false
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_copy_source: false
    latex_domain_indices: false
    latex_elements:
      papersize: a4paper
      extraclassoptions: openany
      figure_align: H
      printindex: ""
      fvset: \fvset{fontsize=\footnotesize}
      tableofcontents: |
        \renewcommand{\contentsname}{Contents}\sphinxtableofcontents
        \chapter*{About this book}\markboth{About this book}{}
      preamble: |
        % The default typewriter font is too thin to read at this size.
        \setmonofont{lmmono10-regular.otf}[ItalicFont=lmmono10-italic.otf,
          BoldFont=lmmonolt10-bold.otf, BoldItalicFont=lmmonolt10-boldoblique.otf]
        % A box must not start at the foot of a page, where its title or a formula would be cut off.
        \AddToHook{env/sphinxadmonition/before}{\par\needspace{12\baselineskip}}
        % The bibliography's page has a heading already.
        \renewenvironment{sphinxthebibliography}[1]
          {\renewcommand{\chapter}[2]{}\begin{thebibliography}{#1}}{\end{thebibliography}}
        % Tables have small type and ragged lines, so that a dozen columns fit.
        \AddToHook{env/savenotes/begin}{\footnotesize\setlength{\tabcolsep}{3pt}}
        \newcolumntype{\X}[2]{>{\raggedright\arraybackslash}p{\dimexpr\linewidth*#1/#2-2\tabcolsep}}
