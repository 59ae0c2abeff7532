# Writes results/ from the simulated data in data/. Run `Rscript results.R` in this folder.
# It needs mirt, psych and VGAM. Each case has the same name in test_against_r.py.

suppressPackageStartupMessages({
  library(mirt)
  library(VGAM)
})

tables <- list()
keep <- function(table, case, ...) tables[[table]] <<- rbind(tables[[table]], data.frame(case, ..., row.names = NULL))
simulated <- function(name) read.csv(file.path("data", paste0(name, ".csv")))
items_of <- function(data) data[startsWith(names(data), "Q")]

exam <- simulated("exam")
exam_gaps <- simulated("exam_gaps")
guessing <- simulated("guessing")
survey <- simulated("survey")
survey_gaps <- simulated("survey_gaps")

# ---- Calibration

# One item's mirt parameters, in Ogive's two forms. A name is "parameter" or "parameter:category".
# mirt holds g as a logit, which is -999 for an item without one.
restated <- function(p, type) {
  a <- p[["a1"]]
  if (type == "binary") {
    asymptote <- if (p[["g"]] > -100) c(c = plogis(p[["g"]]))
    return(c(slope = a, intercept = p[["d"]], a = a, b = -p[["d"]] / a, asymptote))
  }
  d <- p[c("d1", "d2", "d3")]
  intercepts <- switch(type, gpcm = diff(c(0, d)), gpcmIRT = p[["c"]] - a * p[c("b1", "b2", "b3")], d)
  by_category <- function(name, values) setNames(values, paste0(name, ":", 2:4))
  if (type == "nominal") a <- a * p[c("ak1", "ak2", "ak3")]
  slopes <- if (type == "nominal") c(by_category("slope", a), by_category("a", a)) else c(slope = a, a = a)
  c(slopes, by_category("intercept", intercepts), by_category("b", -intercepts / a))
}

# `f` of a component's parameters, with standard errors by the delta method. What is fixed has none.
with_errors <- function(component, covariance, f) {
  values <- setNames(component@par, component@parnames)
  # A row of mirt's covariance matrix is named for every parameter number that shares it: "a1.1.5.9".
  numbers <- lapply(strsplit(rownames(covariance), ".", fixed = TRUE), `[`, -1)
  jacobian <- sapply(numbers, function(shared) {
    step <- 1e-6 * (component@parnum %in% shared)
    (f(values + step) - f(values - step)) / 2e-6
  })
  se <- sqrt(rowSums(jacobian %*% covariance * jacobian))
  data.frame(name = names(f(values)), estimate = f(values), se = ifelse(se > 0, se, NA))
}

keep_parameters <- function(table, case, item, names, estimate, se) {
  parameter <- sub(":[0-9]$", "", names)
  keep(table, case, item, parameter, category = substring(names, nchar(parameter) + 2), estimate, se)
}

# `syntax` is added to mirt's model. `equal` picks the items that are estimated as equal in all groups.
# `edit` changes mirt's table of starting values, and of what is estimated.
calibrated <- function(case, data, itemtype, syntax = NULL, by_group = FALSE, equal = TRUE, edit = identity, ...) {
  answers <- items_of(data)
  arguments <- list(
    answers, mirt.model(paste(c(paste0("F = 1-", ncol(answers)), syntax), collapse = "\n")),
    itemtype = itemtype, SE = TRUE, SE.type = "Oakes", TOL = 1e-8, quadpts = 121, verbose = FALSE,
    technical = list(NCYCLES = 20000, theta_lim = c(-10, 10)), ...
  )
  if (by_group) {
    arguments <- c(arguments, list(group = data$group, invariance = c(names(answers)[equal], "free_means", "free_var")))
  }
  fitter <- if (by_group) multipleGroup else mirt
  fit <- do.call(fitter, c(arguments, list(pars = edit(do.call(fitter, c(arguments, pars = "values"))))))
  stopifnot(extract.mirt(fit, "converged"))

  groups <- if (by_group) setNames(fit@ParObjects$pars, extract.mirt(fit, "groupNames")) else list(all = fit)
  for (index in seq_along(answers)) {
    component <- groups[[1]]@ParObjects$pars[[index]]
    type <- if (is(component, "dich")) "binary" else class(component)[[1]]
    rows <- with_errors(component, vcov(fit), function(p) restated(p, type))
    keep_parameters("calibration_parameters", case, names(answers)[index], rows$name, rows$estimate, rows$se)
  }
  for (group in names(groups)) {
    rows <- with_errors(groups[[group]]@ParObjects$pars[[ncol(answers) + 1]], vcov(fit), identity)
    keep("calibration_groups", case, group,
      mean = rows$estimate[1], variance = rows$estimate[2], mean_se = rows$se[1], variance_se = rows$se[2]
    )
  }
  keep("calibration_fits", case, loglik = extract.mirt(fit, "logLik"), free_parameters = nrow(vcov(fit)))
  invisible(fit)
}

# Holds the anchors at their values, and frees every group's mean and variance.
anchored <- function(name) {
  anchors <- simulated(name)
  if (is.null(anchors$a)) anchors$a <- 1
  intercepts <- -anchors$a * anchors[startsWith(names(anchors), "b")]
  held <- cbind(a1 = anchors$a, setNames(intercepts, sub("b", "d", names(intercepts))))
  function(values) {
    for (index in seq_along(anchors$item)) {
      for (parameter in names(held)) {
        rows <- values$item == anchors$item[index] & values$name == parameter
        values$value[rows] <- held[index, parameter]
        values$est[rows] <- FALSE
      }
    }
    values$est[values$item == "GROUP"] <- TRUE
    values
  }
}
exam_anchors <- anchored("exam_anchors")
survey_anchors <- anchored("survey_anchors")

fits <- list(
  "rasch" = calibrated("rasch", exam, "Rasch"),
  "2pl" = calibrated("2pl", exam, "2PL"),
  "3pl" = calibrated("3pl", guessing, "3PL", optimizer = "NR"), # the default stops short of the maximum
  "graded" = calibrated("graded", survey, "graded"),
  "gpcm" = calibrated("gpcm", survey, "gpcm"),
  "nominal" = calibrated("nominal", survey, "nominal"),
  "2pl gaps" = calibrated("2pl gaps", exam_gaps, "2PL"),
  "2pl anchors" = calibrated("2pl anchors", exam, "2PL", edit = exam_anchors)
)
calibrated("1pl", exam, "2PL", "CONSTRAIN = (1-10, a1)")
calibrated("pcm", survey, "Rasch")
calibrated("rsm", survey, "rsm")
calibrated("graded gaps", survey_gaps, "graded")
calibrated("mixed", survey, rep(c("graded", "gpcm", "nominal"), 2))
calibrated("3pl fixed c", guessing, "3PL", c("START = (1-10, g, 0.2)", "FIXED = (1-10, g)"))

calibrated("2pl groups", exam, "2PL", by_group = TRUE)
calibrated("2pl groups gaps", exam_gaps, "2PL", by_group = TRUE)
calibrated("rasch groups", exam, "Rasch", by_group = TRUE)
calibrated("graded groups", survey, "graded", by_group = TRUE)

calibrated("rasch anchors", exam, "Rasch", edit = anchored("rasch_anchors"))
calibrated("graded anchors", survey, "graded", edit = survey_anchors)
calibrated("2pl anchors groups", exam, "2PL", by_group = TRUE, equal = 5:10, edit = exam_anchors)

# Under the Rasch model, b is -d.
calibrated("2pl normal priors", exam, "2PL", "PRIOR = (1-10, a1, norm, 1, 0.2), (1-10, d, norm, 0, 0.5)")
calibrated("graded priors", survey, "graded", "PRIOR = (1-6, a1, norm, 1, 0.2)")
calibrated("rasch priors", exam, "Rasch", "PRIOR = (1-10, d, norm, -0.5, 0.4)")
calibrated("2pl anchors normal priors", exam, "2PL", "PRIOR = (5-10, a1, norm, 1, 0.15), (5-10, d, norm, 0, 0.5)",
  edit = exam_anchors
)

# ---- Calibration under other priors, by maximising the log posterior directly
#
# mirt has no prior on b. In version 1.46.1, its standard errors under a lognormal prior, and its estimates under a
# beta prior on g, are not those of the log posterior that is written out here.

by_optim <- function(case, data, log_prior, guessing = FALSE, anchors = NULL) {
  answers <- as.matrix(items_of(data))
  count <- ncol(answers)
  held <- seq_along(anchors$item)
  start <- c(a = rep(1.5, count), b = rep(0, count), c = rep(0.2 * guessing, count), mean = 0, variance = 1)
  start[c(held, count + held)] <- c(anchors$a, anchors$b)
  new <- !seq_len(count) %in% held
  free <- c(new, new, new & guessing, rep(!is.null(anchors), 2))
  unpacked <- function(x) split(replace(start, free, x), rep(c("a", "b", "c", "group"), c(count, count, count, 2)))
  counts <- table(apply(answers, 1, paste, collapse = ""))
  patterns <- do.call(rbind, lapply(strsplit(names(counts), ""), as.numeric))
  nodes <- seq(-7, 7, by = 0.2)
  loglik <- function(p) {
    theta <- p$group[[1]] + sqrt(p$group[[2]]) * nodes
    right <- p$c + (1 - p$c) * plogis(p$a * outer(-p$b, theta, "+"))
    right <- pmin(right, 1 - 1e-15)
    likelihoods <- exp(patterns %*% log(right) + (1 - patterns) %*% log1p(-right))
    sum(as.vector(counts) * log(likelihoods %*% proportions(dnorm(nodes))))
  }
  loss <- function(x) with(p <- unpacked(x), -loglik(p) - sum(log_prior(a[new], b[new], c[new])))
  gradient <- function(x) {
    sapply(seq_along(x), function(i) (loss(replace(x, i, x[i] + 1e-5)) - loss(replace(x, i, x[i] - 1e-5))) / 2e-5)
  }
  kinds <- substr(names(start), 1, 1)[free]
  lower <- ifelse(kinds %in% c("b", "m"), -Inf, 0.01)
  x <- nlminb(start[free], loss, lower = lower, upper = ifelse(kinds == "c", 0.9, Inf))$par
  repeat { # Newton's steps finish the search
    covariance <- solve(optimHess(x, loss, gradient, control = list(ndeps = rep(1e-4, length(x)))))
    step <- drop(covariance %*% gradient(x))
    if (max(abs(step)) < 1e-6) break
    x <- x - step
  }

  estimate <- replace(start, free, x)
  se <- replace(NA * start, free, sqrt(diag(covariance)))
  rows <- seq_len((2 + guessing) * count)
  parameters <- substr(names(start)[rows], 1, 1)
  keep_parameters("calibration_parameters", case, colnames(answers), parameters, estimate[rows], se[rows])
  keep("calibration_groups", case,
    group = "all", mean = estimate[["mean"]], variance = estimate[["variance"]], mean_se = se[["mean"]],
    variance_se = se[["variance"]]
  )
  keep("calibration_fits", case, loglik = loglik(unpacked(x)), free_parameters = sum(free))
}
on_a_and_b <- function(a, b, c) dlnorm(a, 0, 0.2, log = TRUE) + dnorm(b, 0, 0.5, log = TRUE)
on_a_and_c <- function(a, b, c) dlnorm(a, 0.5, 0.3, log = TRUE) + dbeta(c, 5, 17, log = TRUE)

by_optim("3pl default prior", guessing, function(a, b, c) dbeta(c, 2, 8, log = TRUE), guessing = TRUE)
by_optim("3pl priors", guessing, on_a_and_c, guessing = TRUE)
by_optim("2pl priors", exam, on_a_and_b)
by_optim("2pl anchors priors", exam, on_a_and_b, anchors = simulated("exam_anchors"))

# ---- Scores, of the first 20 people and of the first with the lowest and the highest total

# Warm's estimate, the root of the score function plus sum(P'P''/P) / 2I. mirt's is the mode of the likelihood times
# sqrt(I), which is the same except under the 3PL and the graded model.
warm <- function(fit, categories) {
  equation <- function(theta) {
    p <- probtrace(fit, matrix(theta + c(-1e-4, 0, 1e-4)))
    first <- (p[3, ] - p[1, ]) / 2e-4
    second <- (p[3, ] - 2 * p[2, ] + p[1, ]) / 1e-8
    sum((first / p[2, ])[categories]) + sum(first * second / p[2, ]) / (2 * sum(first^2 / p[2, ]))
  }
  uniroot(equation, c(-6, 6), tol = 1e-9)$root
}

for (case in names(fits)) {
  fit <- fits[[case]]
  answers <- extract.mirt(fit, "data")
  totals <- rowSums(answers)
  people <- unique(c(1:20, which.min(totals), which.max(totals)))
  # Anchored scores keep the population of the anchors' bank, which is standard normal.
  variance <- if (case == "rasch") coef(fit)$GroupPars[1, 2] else 1
  scored <- function(method) {
    fscores(fit, method,
      full.scores.SE = TRUE, mean = 0, cov = matrix(variance), quadpts = 201, theta_lim = c(-10, 10), verbose = FALSE,
      response.pattern = answers[people, ]
    )
  }
  # Ogive's error of a mode is from the expected information, where mirt's is from the observed.
  by_information <- function(theta, precision = 0) {
    information <- function(person, at) testinfo(fit, matrix(at), which.items = which(!is.na(answers[person, ])))
    (mapply(information, people, theta) + precision)^-0.5
  }
  for (method in c("eap", if (!case %in% c("2pl gaps", "nominal")) "sum")) {
    scores <- scored(c(eap = "EAP", sum = "EAPsum")[[method]])
    keep("scores", case, method, person = people, theta = scores[, 1], se = scores[, 2])
  }
  theta <- scored("MAP")[, 1]
  keep("scores", case, method = "map", person = people, theta, se = by_information(theta, 1 / variance))
  if (case == "3pl") next # its likelihood can have several modes, and the programs search differently
  theta <- pmin(pmax(scored("ML")[, 1], -4), 4)
  keep("scores", case, method = "ml", person = people, theta, se = by_information(theta))
  theta <- scored("WLE")[, 1]
  if (case == "graded") theta <- sapply(people, function(person) warm(fit, 4 * 0:5 + answers[person, ]))
  keep("scores", case, method = "wle", person = people, theta, se = by_information(theta))
}

# ---- Item regression, on the total's z-score

regressed <- function(case, data, names, fitter) {
  data$z <- drop(scale(rowSums(items_of(data))))
  for (item in names(items_of(data))) {
    data$y <- data[[item]]
    fit <- fitter(data)
    keep_parameters("regression_parameters", case, item, names, coef(fit), sqrt(diag(vcov(fit))))
    keep("regression_fits", case, item, loglik = as.numeric(logLik(fit)), aic = AIC(fit))
  }
}
by_glm <- function(formula, link = "logit") function(data) glm(formula, binomial(link), data, epsilon = 1e-14)
# vglm warns of half-steps when it cannot improve on a maximum that it has reached.
by_vglm <- function(family) function(data) vglm(ordered(y) ~ z, family, data, epsilon = 1e-9)
line <- c("intercept", "slope")
steps <- paste0("intercept:", 2:4)

regressed("logistic", exam, line, by_glm(y ~ z))
regressed("probit", exam, line, by_glm(y ~ z, "probit"))
regressed(
  "interactions", exam, c(line, "group[b]", "group[c]", "ability:group[b]", "ability:group[c]"), by_glm(y ~ z * group)
)
regressed("linear", survey, line, function(data) lm(y ~ z, data))
regressed("cumulative", survey, c(steps, "slope"), by_vglm(cumulative(parallel = TRUE, reverse = TRUE)))
regressed("adjacent", survey, c(steps, "slope"), by_vglm(acat(parallel = TRUE)))
regressed("multinomial", survey, c(steps, paste0("slope:", 2:4)), function(data) {
  vglm(factor(y) ~ z, multinomial(refLevel = 1), data, epsilon = 1e-9)
})

# ---- Classical statistics

for (case in c("exam", "survey")) {
  answers <- items_of(simulated(case))
  alpha <- psych::alpha(answers)
  statistics <- alpha$item.stats
  keep("classical_items", case,
    item = names(answers), mean = statistics$mean, sd = statistics$sd, item_total = statistics$raw.r,
    item_rest = statistics$r.drop, alpha_if_dropped = alpha$alpha.drop$raw_alpha
  )
  one_factor <- factanal(answers, 1, control = list(opt = list(factr = 10)))
  common <- sum(one_factor$loadings * statistics$sd)^2
  keep("classical_test", case,
    statistic = c("mean", "sd", "alpha", "omega"),
    estimate = c(
      mean(rowSums(answers)), sd(rowSums(answers)), alpha$total$raw_alpha,
      common / (common + sum(one_factor$uniquenesses * statistics$sd^2))
    ),
    lower = c(NA, NA, alpha$feldt$lower.ci[[1]], NA), upper = c(NA, NA, alpha$feldt$upper.ci[[1]], NA)
  )
}

# ---- Mantel-Haenszel, on the plain total

for (group in c("b", "c")) {
  pair <- exam[exam$group %in% c("a", group), ]
  total <- rowSums(items_of(pair))
  for (item in names(items_of(pair))) {
    test <- mantelhaen.test(table(pair$group, pair[[item]], total))
    keep("mantel_haenszel", "exam", item, group,
      statistic = test$statistic, p = test$p.value, effect = 2.35 * log(test$estimate),
      corrected = grepl("with continuity", test$method)
    )
  }
}

for (name in names(tables)) {
  table <- tables[[name]]
  table[] <- lapply(table, function(column) if (is.double(column)) round(column, 6) else column)
  write.csv(table, file.path("results", paste0(name, ".csv")), quote = FALSE, row.names = FALSE, na = "")
}
packages <- c("mirt", "psych", "VGAM")
versions <- sapply(packages, function(package) as.character(packageVersion(package)))
writeLines(c(R.version.string, paste(packages, versions)), file.path("results", "versions.txt"))
